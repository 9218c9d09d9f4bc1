#include "sandbox/linux/launcher_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/status_macros.h"
#include "sandbox/linux/launcher_file.h"

namespace bailiff {
namespace {

constexpr char kLauncherName[] = "bailiff-launcher";

// Clear of the descriptors that the launcher's own will replace.
absl::StatusOr<Handle> CopyAboveStandard(int descriptor) {
  return Handle::Adopt(
      fcntl(descriptor, F_DUPFD_CLOEXEC, kLauncherDescriptor + 1),
      "duplicate a descriptor");
}

// In a session of its own, so that the terminal's signals reach the host alone.
absl::StatusOr<pid_t> SpawnDetached(const std::string& folder, int channel) {
  ASSIGN_OR_RETURN(const Handle file, OpenLauncherFile(folder));
  ASSIGN_OR_RETURN(const Handle image, CopyAboveStandard(file.get()));
  const std::string path = absl::StrCat("/proc/self/fd/", image.get());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel, kLauncherDescriptor);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&actions, 0, 1);
  posix_spawn_file_actions_adddup2(&actions, 0, 2);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string name = kLauncherName;
  char* const argv[] = {name.data(), nullptr};
  char* const no_environment[] = {nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, path.c_str(), &actions, &attributes, argv,
                                no_environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, "start the launcher");
  return pid;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LauncherProcess>> LauncherProcess::Spawn(
    const std::string& folder) {
  ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
  ASSIGN_OR_RETURN(const Handle far_end,
                   CopyAboveStandard(ends.second.descriptor()));
  absl::StatusOr<pid_t> spawned = SpawnDetached(folder, far_end.get());
  // A stored one may be busy, or on a file system that runs nothing.
  if (!spawned.ok()) spawned = SpawnDetached("", far_end.get());
  ASSIGN_OR_RETURN(const pid_t pid, std::move(spawned));
  // It waits for its first message, so the pid is still its own.
  Handle process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!process.valid()) {
    const absl::Status failure =
        errno == ENOSYS
            ? absl::FailedPreconditionError(
                  "this kernel has no pidfd_open. Bailiff needs Linux 5.11 or "
                  "later, and older releases of gVisor lack that call")
            : ErrnoError("watch the launcher");
    ends.first.Shutdown();
    waitpid(pid, nullptr, 0);
    return failure;
  }
  return std::make_unique<LauncherProcess>(std::move(ends.first),
                                           std::move(process));
}

LauncherProcess::~LauncherProcess() {
  channel_.Shutdown();
  // In a host that ignores SIGCHLD this fails, but only once the child is gone.
  siginfo_t ignored{};
  const auto by_pidfd = static_cast<idtype_t>(3);  // P_PIDFD, from glibc 2.36.
  TEMP_FAILURE_RETRY(waitid(by_pidfd, process_.get(), &ignored, WEXITED));
}

}  // namespace bailiff
