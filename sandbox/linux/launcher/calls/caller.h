#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_CALLER_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_CALLER_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// /proc/PID/NAME.
std::string ProcessPath(pid_t pid, absl::string_view name);

// Where that leads, or "".
std::string ProcessLink(pid_t pid, absl::string_view name);

// The first 4096 bytes of that file, or "".
std::string ReadProcessFile(pid_t pid, absl::string_view name);

// The value on a line of /proc/PID/status, such as "Umask".
std::optional<uint64_t> StatusField(absl::string_view status,
                                    absl::string_view name, int base);

// The id that a thread shares with the others of its process.
pid_t ProcessOf(pid_t thread);

// Whether a signal would interrupt the call that the thread waits in.
bool HasSignalToHandle(pid_t thread);

// The answer to such a call. The kernel makes it EINTR or a new try, as the
// caller's handler says.
inline constexpr int kRestartOrInterrupt = 512;

// By its name alone.
bool IsShell(absl::string_view program);

// Given the caller's file, fills in the rest of who makes the exec, and from
// where.
void DescribeCaller(pid_t thread, wire::Exec& exec);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_CALLER_H_
