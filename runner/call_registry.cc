#include "runner/call_registry.h"

namespace bailiff {

CallRegistry::Call::Call(CallRegistry& registry, const std::stop_token& callers)
    : registry_(registry), forward_(callers, Forward{source_}) {
  const std::lock_guard lock(registry_.mutex_);
  entry_ = registry_.calls_.insert(registry_.calls_.end(), source_);
  if (registry_.closed_) source_.request_stop();
}

CallRegistry::Call::~Call() {
  const std::lock_guard lock(registry_.mutex_);
  registry_.calls_.erase(entry_);
  if (registry_.calls_.empty()) registry_.emptied_.notify_all();
}

void CallRegistry::CancelAll() {
  std::unique_lock lock(mutex_);
  std::list<std::stop_source> calls = calls_;
  lock.unlock();
  for (std::stop_source& call : calls) call.request_stop();
}

void CallRegistry::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  lock.unlock();
  CancelAll();
  lock.lock();
  emptied_.wait(lock, [this] { return calls_.empty(); });
}

}  // namespace bailiff
