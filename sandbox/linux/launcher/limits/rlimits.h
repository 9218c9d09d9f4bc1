#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_RLIMITS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_RLIMITS_H_

#include "absl/status/status.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// Lowers this process's limits. Those on memory and processes stand in for a
// cgroup, and the second counts only the sandbox's own if it has a namespace.
absl::Status ApplyRlimits(const internal::ResourceLimits& limits,
                          bool has_cgroup, bool has_user_namespace);

// Apart, and last: the process needs descriptors for its listener and streams.
absl::Status LimitOpenFiles(const internal::ResourceLimits& limits);

// How many threads the broker may receive calls on. They count against
// RLIMIT_NPROC, and would blur a small limit.
unsigned MostReceivers(const internal::ResourceLimits& limits);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_RLIMITS_H_
