#include "sandbox/linux/wire/eager_poll.h"

#include <sched.h>

#include <cstdio>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/file.h"

namespace bailiff {
namespace {

constexpr absl::Duration kCloseGap = absl::Microseconds(500);
constexpr absl::Duration kBetweenCounts = absl::Milliseconds(2);
// Over several counts, since one may include threads that have just gone to
// sleep.
constexpr absl::Duration kRoomLasts = absl::Milliseconds(20);

// A container's quota of processor time is better spent on the command.
bool HasQuota() {
  return !ReadFile("/sys/fs/cgroup/cpu.max", 64)
              .value_or("max")
              .starts_with("max") ||
         !ReadFile("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", 64)
              .value_or("-1")
              .starts_with("-1");
}

bool HasSpareProcessor() {
  static const unsigned processors =
      HasQuota() ? 0 : std::thread::hardware_concurrency();
  return LeavesRoom(ReadFile("/proc/loadavg", 256).value_or(""), processors);
}

}  // namespace

bool LeavesRoom(const std::string& load, unsigned processors) {
  unsigned runnable = 0;
  return std::sscanf(load.c_str(), "%*s %*s %*s %u/", &runnable) == 1 &&
         processors > 1 && runnable <= processors;
}

void EagerPoll::Note() {
  const absl::Time now = SteadyNow();
  if (now > std::exchange(last_, now) + kCloseGap) return;
  if (now > counted_ + kBetweenCounts) {
    counted_ = now;
    if (HasSpareProcessor()) had_room_ = now;
  }
  if (now < had_room_ + kRoomLasts) eager_until_ = now + kCloseGap;
}

bool EagerPoll::Await(std::span<pollfd> sources) const {
  while (SteadyNow() < eager_until_) {
    if (poll(sources.data(), sources.size(), 0) > 0) return true;
    sched_yield();
  }
  return false;
}

}  // namespace bailiff
