#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/status_macros.h"
#include "services/jobs/live/supervisor_handles.h"
#include "services/jobs/live/supervisor_process.h"

namespace bailiff::jobs {
namespace {

// A copy that no step of the spawn writes over before it is used.
absl::StatusOr<Handle> OutOfTheWay(const Handle& handle) {
  if (!handle.valid()) return Handle();
  return Handle::Adopt(fcntl(handle.get(), F_DUPFD_CLOEXEC, kTempHandle + 1),
                       "duplicate a descriptor");
}

absl::StatusOr<pid_t> SpawnDetached(std::string program, const Handle& socket,
                                    const Handle& temp) {
  ASSIGN_OR_RETURN(const Handle socket_copy, OutOfTheWay(socket));
  ASSIGN_OR_RETURN(const Handle temp_copy, OutOfTheWay(temp));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, socket_copy.get(), kOrderHandle);
  if (temp.valid()) {
    posix_spawn_file_actions_adddup2(&actions, temp_copy.get(), kTempHandle);
  }
  posix_spawn_file_actions_addclosefrom_np(
      &actions, temp.valid() ? kTempHandle + 1 : kTempHandle);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);

  std::string subcommand = kSupervisorSubcommand;
  char* argv[] = {program.data(), subcommand.data(), nullptr};
  char* environment[] = {nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, &attributes,
                                argv, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  return absl::FailedPreconditionError(
      absl::ErrnoToStatus(error, "cannot start the supervisor " + program)
          .message());
}

// The process that was spawned forks the supervisor and exits at once. Only
// some other program would still be there.
void ReapSpawned(pid_t pid) {
  if (waitpid(pid, nullptr, WNOHANG) != 0) return;
  kill(pid, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
}

}  // namespace

absl::StatusOr<std::function<void()>> SpawnSupervisor(
    const std::string& program, const Handle& socket, const Handle& temp) {
  ASSIGN_OR_RETURN(const pid_t pid, SpawnDetached(program, socket, temp));
  return [pid] { ReapSpawned(pid); };
}

}  // namespace bailiff::jobs
