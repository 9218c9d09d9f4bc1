#include "base/threads/call_registry.h"

#include <algorithm>
#include <utility>

#include "base/thread.h"

namespace bailiff {

// All but `label` and `stop` is guarded by the registry's mutex.
struct CallRegistry::Entry {
  Label label;
  // Of a deferred call, until somebody takes it.
  Work work;
  std::stop_source stop;
  // Of a spawned call.
  std::thread thread;
};

CallRegistry::Call::Call(CallRegistry& registry, const std::stop_token& callers)
    : registry_(registry),
      entry_(registry.Add({}, nullptr)),
      forward_(callers, [entry = entry_] { entry->stop.request_stop(); }) {}

CallRegistry::Call::~Call() { registry_.Remove(entry_); }

std::stop_token CallRegistry::Call::stop() const {
  return entry_->stop.get_token();
}

absl::Status CallRegistry::Spawn(Work work) {
  const std::shared_ptr<Entry> entry = Add({}, nullptr);
  // Held so that the thread cannot end before it is in its entry.
  std::unique_lock lock(mutex_);
  absl::StatusOr<std::thread> thread =
      StartThread([this, entry, work = std::move(work)]() mutable {
        std::exchange(work, nullptr)(entry->stop.get_token());
        Remove(entry);
      });
  if (thread.ok()) {
    entry->thread = *std::move(thread);
    return absl::OkStatus();
  }
  lock.unlock();
  Remove(entry);
  return thread.status();
}

std::function<void()> CallRegistry::Defer(Label label, Work work) {
  return
      [this, entry = Add(std::move(label), std::move(work))] { DoOnce(entry); };
}

size_t CallRegistry::Cancel(const Filter& filter) {
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<Entry>> chosen = entries_;
  lock.unlock();
  std::erase_if(chosen, [&](const auto& one) { return !filter(one->label); });
  // Newest first, or a waiting call could take the thread that an older one
  // gives up, and start.
  std::for_each(chosen.rbegin(), chosen.rend(),
                [](const auto& entry) { entry->stop.request_stop(); });
  for (const auto& entry : chosen) DoOnce(entry);
  return chosen.size();
}

void CallRegistry::CancelAll() {
  Cancel([](const Label&) { return true; });
}

void CallRegistry::Await(const Filter& filter) {
  std::unique_lock lock(mutex_);
  removed_.wait(lock, [&] {
    return std::ranges::none_of(
        entries_, [&](const auto& entry) { return filter(entry->label); });
  });
}

void CallRegistry::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  lock.unlock();
  CancelAll();
  lock.lock();
  removed_.wait(lock, [this] { return entries_.empty(); });
  if (last_ended_.joinable()) last_ended_.join();
}

bool CallRegistry::closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

std::shared_ptr<CallRegistry::Entry> CallRegistry::Add(Label label,
                                                       Work deferred) {
  auto entry = std::make_shared<Entry>();
  entry->label = std::move(label);
  entry->work = std::move(deferred);
  const std::lock_guard lock(mutex_);
  if (closed_) entry->stop.request_stop();
  return entries_.emplace_back(std::move(entry));
}

void CallRegistry::Remove(const std::shared_ptr<Entry>& entry) {
  const std::lock_guard lock(mutex_);
  if (entry->thread.joinable()) {
    if (last_ended_.joinable()) last_ended_.join();
    last_ended_ = std::move(entry->thread);
  }
  std::erase(entries_, entry);
  removed_.notify_all();
}

void CallRegistry::DoOnce(const std::shared_ptr<Entry>& entry) {
  std::unique_lock lock(mutex_);
  Work work = std::exchange(entry->work, nullptr);
  lock.unlock();
  if (!work) return;
  // What the work holds goes before `Await` can return.
  std::exchange(work, nullptr)(entry->stop.get_token());
  Remove(entry);
}

}  // namespace bailiff
