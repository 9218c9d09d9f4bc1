#include "services/jobs/live/job_input.h"

#include <utility>

#include "absl/strings/match.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "services/jobs/live/terminal.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {
namespace {

constexpr size_t kMaxQueuedBytes = 16 << 20;
constexpr size_t kRememberedRequests = 4096;

// A line's end, Ctrl-C or Ctrl-D leaves the terminal with no unfinished line.
bool EndsInLine(absl::string_view typed) {
  return !absl::StrContains("\n\r\x03\x04", typed.back());
}

}  // namespace

JobInput::JobInput(Handle handle, bool terminal,
                   std::shared_ptr<TerminalControl> control,
                   std::string first_bytes)
    : terminal_(terminal),
      control_(std::move(control)),
      handle_(std::move(handle)) {
  const std::lock_guard lock(mutex_);
  closed_ = !MakeNonBlocking(handle_).ok();
  if (!closed_) Enqueue(std::move(first_bytes)).IgnoreError();
}

JobInput::~JobInput() {
  stop_.request_stop();
  if (feeder_.joinable()) feeder_.join();
}

absl::StatusOr<bool> JobInput::Write(const v1::WriteInputRequest& request) {
  const std::lock_guard lock(mutex_);
  std::string digest;
  if (!request.request_id().empty()) {
    digest = absl::StrCat(Sha256(request.data()), request.close() ? "." : "");
    const auto earlier = digest_by_request_.find(request.request_id());
    if (earlier != digest_by_request_.end()) {
      if (earlier->second == digest) return true;
      return absl::AlreadyExistsError(
          "the request id was already used for other input");
    }
  }
  if (closed_) {
    return absl::FailedPreconditionError("the job's input is closed");
  }
  if (queued_bytes_ + request.data().size() > kMaxQueuedBytes) {
    return absl::ResourceExhaustedError(
        "the job is not reading its input, of which 16 MiB wait already");
  }
  std::string bytes = request.data();
  if (request.close() && terminal_) {
    ASSIGN_OR_RETURN(const std::string flush,
                     KeyBytes(handle_, TerminalKey::kFlushLine));
    ASSIGN_OR_RETURN(const std::string key,
                     KeyBytes(handle_, TerminalKey::kEndOfFile));
    if (bytes.empty() ? in_line_ : EndsInLine(bytes)) bytes += flush;
    bytes += key;
  }
  const bool last = request.close() && !terminal_;
  closed_ = last;
  RETURN_IF_ERROR(Enqueue(std::move(bytes)));
  if (closed_ && !last) {
    return absl::FailedPreconditionError("the job has closed its input");
  }
  if (!digest.empty()) Remember(request.request_id(), std::move(digest));
  return false;
}

void JobInput::Remember(const std::string& request_id, std::string digest) {
  if (requests_in_order_.size() == kRememberedRequests) {
    digest_by_request_.erase(requests_in_order_.front());
    requests_in_order_.pop_front();
  }
  digest_by_request_[request_id] = std::move(digest);
  requests_in_order_.push_back(request_id);
}

absl::Status JobInput::Enqueue(std::string bytes) {
  queued_bytes_ += bytes.size();
  if (!bytes.empty()) {
    in_line_ = EndsInLine(bytes);
    queue_.push_back(std::move(bytes));
  }
  if (feeding_ || !Drain()) return absl::OkStatus();
  if (feeder_.joinable()) feeder_.join();
  absl::StatusOr<std::thread> feeder =
      StartThread([this] { Feed(stop_.get_token()); });
  if (!feeder.ok()) {
    Discard();
    return feeder.status();
  }
  feeding_ = true;
  feeder_ = *std::move(feeder);
  return absl::OkStatus();
}

// Later bytes must not follow a gap, so the input ends here.
void JobInput::Discard() {
  closed_ = true;
  queue_.clear();
  if (!terminal_) handle_.Close();
}

bool JobInput::Drain() {
  while (!queue_.empty()) {
    const absl::StatusOr<size_t> count =
        WriteSome(handle_.get(),
                  absl::string_view(queue_.front()).substr(front_written_));
    if (!count.ok()) {
      Discard();
      break;
    }
    if (*count == 0) return true;
    queued_bytes_ -= *count;
    front_written_ += *count;
    if (front_written_ == queue_.front().size()) {
      queue_.pop_front();
      front_written_ = 0;
    }
  }
  if (closed_ && !terminal_) handle_.Close();
  return false;
}

// While `feeding_`, only this thread writes to the handle or closes it.
void JobInput::Feed(const std::stop_token& stop) {
  while (true) {
    const absl::Status ready = AwaitReady(handle_.get(), Readiness::kWrite,
                                          absl::InfiniteFuture(), stop);
    const std::lock_guard lock(mutex_);
    if (!ready.ok()) Discard();
    feeding_ = Drain();
    if (!feeding_) return;
  }
}

absl::Status JobInput::Resize(const v1::TerminalSize& size) {
  return control_ ? control_->Resize(size) : SetTerminalSize(handle_, size);
}

absl::Status JobInput::Interrupt() {
  const std::lock_guard lock(mutex_);
  if (feeding_ || closed_) return InterruptForeground(handle_);
  // Typed, since a program that has turned signals off wants the byte.
  ASSIGN_OR_RETURN(std::string key, KeyBytes(handle_, TerminalKey::kInterrupt));
  return Enqueue(std::move(key));
}

void JobInput::HangUp() {
  if (control_) return control_->HangUp();
  HangUpSession(handle_);
}

}  // namespace bailiff::jobs
