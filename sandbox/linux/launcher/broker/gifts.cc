#include "sandbox/linux/launcher/broker/gifts.h"

namespace bailiff {

void Gifts::Give(const Listener& listener, uint64_t call, Handle file,
                 bool close_on_exec) {
  std::unique_lock lock(mutex_);
  const uint64_t number = ++given_;
  open_.insert(number);
  lock.unlock();
  listener.Give(call, file, close_on_exec);
  file.Close();
  lock.lock();
  open_.erase(number);
  closed_.notify_all();
}

void Gifts::AwaitClosed() {
  std::unique_lock lock(mutex_);
  closed_.wait(lock, [this, last = given_] {
    return open_.empty() || *open_.begin() > last;
  });
}

}  // namespace bailiff
