#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_MEMORY_WATCH_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_MEMORY_WATCH_H_

#include <chrono>
#include <cstdint>
#include <optional>

#include "sandbox/linux/launcher/descendants.h"

namespace bailiff {

// Stands in for a cgroup: kills the largest processes once all of them together
// use more than the limit.
class MemoryWatch {
 public:
  // 0 for no limit.
  explicit MemoryWatch(uint64_t limit) : limit_(limit) {}

  // Looks if it is time to. Returns the milliseconds until the next look, or
  // -1.
  int Check(const Descendants& descendants);

  bool reached() const { return reached_; }

 private:
  using Clock = std::chrono::steady_clock;

  // Returns the use, at most the limit.
  uint64_t Enforce(const Descendants& descendants);

  uint64_t limit_;
  std::optional<Clock::time_point> due_;
  bool reached_ = false;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_MEMORY_WATCH_H_
