#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/spawn/spawn.h"
#include "base/status_macros.h"
#include "services/jobs/live/supervisor_handles.h"
#include "services/jobs/live/supervisor_process.h"

namespace bailiff::jobs {
namespace {

absl::StatusOr<pid_t> SpawnDetached(const std::string& program,
                                    const Handle& socket, const Handle& temp) {
  ASSIGN_OR_RETURN(
      const Handle null,
      Handle::Adopt(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"));
  static_assert(kOrderHandle == 3 && kTempHandle == 4);
  SpawnRequest request{
      .argv = {program, kSupervisorSubcommand},
      .descriptors = {null.get(), null.get(), null.get(), socket.get()}};
  if (temp.valid()) request.descriptors.push_back(temp.get());
  const absl::StatusOr<pid_t> pid = SpawnProcess(std::move(request));
  if (pid.ok()) return pid;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot start the supervisor ",
                   absl::StripPrefix(pid.status().message(), "start ")));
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
