#include "sandbox/linux/launcher/limits/rlimits.h"

#include <sys/resource.h>

#include <algorithm>

#include "base/status_macros.h"
#include "sandbox/linux/wire/cgroup_parents.h"

namespace bailiff {
namespace {

absl::Status Lower(int resource, uint64_t soft, uint64_t hard) {
  if (soft == 0) return absl::OkStatus();
  rlimit limit{};
  RETURN_IF_ERROR(CheckCall(getrlimit(resource, &limit), "read a limit"));
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, soft);
  limit.rlim_max = std::min<rlim_t>(limit.rlim_max, hard);
  return CheckCall(setrlimit(resource, &limit), "set a limit");
}

absl::Status Lower(int resource, uint64_t value) {
  return Lower(resource, value, value);
}

}  // namespace

absl::Status ApplyRlimits(const internal::ResourceLimits& limits,
                          bool has_cgroup, bool has_user_namespace) {
  // At 0 the kernel would still start the host's crash handler. At 1 it does
  // not.
  RETURN_IF_ERROR(Lower(RLIMIT_CORE, 1));
  RETURN_IF_ERROR(Lower(RLIMIT_FSIZE, limits.file_size_bytes()));
  // SIGXCPU comes a second before SIGKILL, and says which limit it was.
  const uint64_t seconds =
      limits.cpu_time_ms() / 1000 + (limits.cpu_time_ms() % 1000 != 0 ? 1 : 0);
  RETURN_IF_ERROR(Lower(RLIMIT_CPU, seconds, seconds + 1));
  if (has_cgroup) return absl::OkStatus();
  // Not RLIMIT_AS: V8, Go and Java reserve far more than they use.
  if (limits.memory_bytes() < kLeastMeasuredMemory) {
    RETURN_IF_ERROR(Lower(RLIMIT_DATA, limits.memory_bytes()));
  }
  if (!has_user_namespace || limits.processes() == 0) return absl::OkStatus();
  const uint64_t threads_of_init = 2 + MostReceivers(limits);
  return Lower(RLIMIT_NPROC, std::max(limits.processes(),
                                      limits.processes() + threads_of_init));
}

// The kernel wakes them all for each call, so there are never many.
unsigned MostReceivers(const internal::ResourceLimits& limits) {
  return limits.processes() != 0 && limits.processes() < 100 ? 1 : 4;
}

absl::Status LimitOpenFiles(const internal::ResourceLimits& limits) {
  return Lower(RLIMIT_NOFILE, limits.open_files());
}

}  // namespace bailiff
