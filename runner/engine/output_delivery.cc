#include "runner/engine/output_delivery.h"

#include <utility>

#include "base/clock.h"
#include "base/thread.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

constexpr size_t kMaxQueuedBytes = size_t{1} << 20;
constexpr size_t kMaxSpareBuffers = 4;

// By the memory that it holds, so that tiny chunks cannot pile up.
size_t WeightOf(const v1::OutputChunk& chunk) {
  return chunk.data().capacity() + 256;
}

}  // namespace

void OutputDelivery::Shared::Deliver() {
  std::unique_lock lock(mutex);
  while (failure.ok()) {
    changed.wait(lock, [this] { return closed || line || !chunks.empty(); });
    if (closed) return;
    busy_since = SteadyNow();
    const std::optional<std::string> next_line = std::exchange(line, {});
    v1::OutputChunk chunk;
    if (!next_line) {
      chunk = std::move(chunks.front());
      chunks.pop_front();
    }
    lock.unlock();
    absl::Status status;
    if (next_line) {
      progress(*next_line);
    } else {
      status = listener(chunk);
    }
    lock.lock();
    busy_since.reset();
    failure = std::move(status);
    const bool was_full = queued_bytes >= kMaxQueuedBytes;
    if (!next_line) {
      queued_bytes -= WeightOf(chunk);
      if (spare.size() < kMaxSpareBuffers) {
        spare.push_back(std::move(*chunk.mutable_data()));
      }
    }
    if (!closed && (was_full || flushed || !failure.ok())) on_change();
  }
}

OutputDelivery::OutputDelivery(OutputListener listener,
                               ProgressListener progress,
                               std::function<void()> on_change) {
  if (!listener && !progress) return;
  shared_ = std::make_shared<Shared>();
  shared_->listener = std::move(listener);
  shared_->progress = std::move(progress);
  shared_->on_change = std::move(on_change);
}

OutputDelivery::~OutputDelivery() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(shared_->mutex);
  shared_->closed = true;
  const bool busy = shared_->busy_since.has_value();
  lock.unlock();
  shared_->changed.notify_one();
  busy ? thread_.detach() : thread_.join();
}

void OutputDelivery::Add(v1::Stream stream, absl::string_view bytes,
                         std::string* buffer) {
  if (shared_ == nullptr) return;
  if (shared_->progress) {
    latest_.Add(bytes, stream == v1::STDERR);
    pacer_.Offer(latest_.line());
  }
  if (!shared_->listener) return;
  std::string& unfinished = unfinished_[stream == v1::STDOUT ? 0 : 1];
  std::string data = TakeSpare();
  if (buffer != nullptr && unfinished.empty()) {
    data.swap(*buffer);
    data.resize(bytes.size());
  } else {
    data.assign(unfinished).append(bytes.data(), bytes.size());
  }
  const size_t whole = data.size() - UnfinishedUtf8Suffix(data);
  unfinished = data.substr(whole);
  data.resize(whole);
  Enqueue(stream, std::move(data));
}

void OutputDelivery::Flush() {
  if (shared_ == nullptr) return;
  Enqueue(v1::STDOUT, std::exchange(unfinished_[0], ""));
  Enqueue(v1::STDERR, std::exchange(unfinished_[1], ""));
  const std::lock_guard lock(shared_->mutex);
  shared_->flushed = true;
}

void OutputDelivery::ReportProgress(absl::Time now) {
  std::optional<std::string> line = pacer_.Take(now);
  if (!line) return;
  std::unique_lock lock(shared_->mutex);
  shared_->line = std::move(line);
  Notify(std::move(lock));
}

OutputDelivery::Condition OutputDelivery::condition(absl::Time now) const {
  if (shared_ == nullptr) return {};
  const std::lock_guard lock(shared_->mutex);
  if (!shared_->failure.ok()) return {.failure = shared_->failure};
  if (!shared_->busy_since && !shared_->line && shared_->chunks.empty())
    return {};
  return {.full = shared_->queued_bytes >= kMaxQueuedBytes,
          .idle = false,
          .busy_since = shared_->busy_since.value_or(now)};
}

std::string OutputDelivery::TakeSpare() {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->spare.empty()) return "";
  std::string buffer = std::move(shared_->spare.back());
  shared_->spare.pop_back();
  return buffer;
}

void OutputDelivery::Enqueue(v1::Stream stream, std::string bytes) {
  if (bytes.empty()) return;
  std::unique_lock lock(shared_->mutex);
  if (!shared_->failure.ok()) return;
  v1::OutputChunk& chunk = shared_->chunks.emplace_back();
  chunk.set_sequence(++sequence_);
  chunk.set_stream(stream);
  chunk.set_data(std::move(bytes));
  shared_->queued_bytes += WeightOf(chunk);
  Notify(std::move(lock));
}

// A command that prints nothing costs no thread.
void OutputDelivery::Notify(std::unique_lock<std::mutex> lock) {
  if (!thread_.joinable()) {
    auto thread = StartThread([shared = shared_] { shared->Deliver(); });
    shared_->failure = thread.status();
    if (thread.ok()) thread_ = *std::move(thread);
  }
  lock.unlock();
  shared_->changed.notify_one();
}

}  // namespace bailiff
