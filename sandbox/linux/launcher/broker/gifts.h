#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_GIFTS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_GIFTS_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>

#include "base/handle.h"
#include "sandbox/linux/launcher/calls/listener.h"

namespace bailiff {

// A caller can use and close a descriptor before the broker has closed its own
// copy. Until then the file is busy for an exec, its locks are held, and a FIFO
// has that end. Safe to share between threads.
class Gifts {
 public:
  void Give(const Listener& listener, uint64_t call, Handle file,
            bool close_on_exec);
  // Returns once the broker has no copy of what it has given so far.
  void AwaitClosed();

 private:
  std::mutex mutex_;
  std::condition_variable closed_;
  uint64_t given_ = 0;
  std::set<uint64_t> open_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_GIFTS_H_
