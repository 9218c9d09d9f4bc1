#ifndef BAILIFF_SANDBOX_LINUX_WIRE_FILTER_MARKS_H_
#define BAILIFF_SANDBOX_LINUX_WIRE_FILTER_MARKS_H_

#include <linux/seccomp.h>

#include <cstdint>

namespace bailiff {

// A compiled filter ends in one of these two where init should be asked. They
// are replaced as it is installed, by what a listener or its absence calls for.
inline constexpr uint32_t kMarkExec = SECCOMP_RET_TRACE | 1;
inline constexpr uint32_t kMarkRefused = SECCOMP_RET_TRACE | 2;

// Later calls are newer than the filter's table. They get ENOSYS, as from an
// older kernel, so that libc falls back.
inline constexpr int kNewestKnownCall = 450;

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_WIRE_FILTER_MARKS_H_
