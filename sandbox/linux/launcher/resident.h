#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_RESIDENT_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_RESIDENT_H_

// In a resident each command still has a sandbox of its own: its own init, user
// namespace, mounts, filter, Landlock and cgroup. So none can look into another
// or use its grants. They share only what the launcher makes here.

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// In the launcher's root. Only it may mount the process space's /proc.
inline constexpr char kResidentProc[] = "/resident/proc";
inline constexpr char kResidentMemory[] = "/resident/shm";

// Gives the launcher's later children one pid, IPC and network namespace.
// Returns the keeper, which is their pid 1. Before Landlock 6 a command can
// kill an init, and SIGCHLD has the keeper kill whatever that leaves.
absl::StatusOr<pid_t> ShareNamespaces(const wire::LauncherSetup& setup,
                                      const Handle& host_proc);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_RESIDENT_H_
