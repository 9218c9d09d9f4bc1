#include <fcntl.h>
#include <malloc.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/file.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "services/jobs/live/supervisor_handles.h"
#include "services/jobs/supervisor/process.h"

namespace bailiff::supervisor {
namespace {

Handle TakeInherited(Handle::Native inherited) {
  return fcntl(inherited, F_SETFD, FD_CLOEXEC) == 0 ? Handle(inherited)
                                                    : Handle();
}

}  // namespace

absl::StatusOr<Inheritance> LeaveHost() {
  Inheritance inheritance{TakeInherited(jobs::kOrderHandle),
                          TakeInherited(jobs::kTempHandle)};
  const absl::StatusOr<FileInfo> orders = Stat(inheritance.orders);
  if (!orders.ok() || orders->type != FileType::kSocket) {
    return absl::FailedPreconditionError(
        "only a runner starts a supervisor: use `bailiff job start`");
  }
  // The host reaps this process now, and so has no zombie when the job ends.
  // The child leads no session, so it can never gain a terminal.
  const pid_t child = fork();
  RETURN_IF_ERROR(CheckCall(child, "fork"));
  if (child > 0) _exit(0);
  RETURN_IF_ERROR(CheckCall(chdir("/"), "leave the host's directory"));

  // Each connection to a published port takes descriptors.
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  mallopt(M_ARENA_MAX, 1);
  return inheritance;
}

absl::Status StopOnRequest(std::function<void()> stop) {
  static sem_t requested;
  sem_init(&requested, 0, 0);
  ASSIGN_OR_RETURN(std::thread waiter, StartThread([stop = std::move(stop)] {
                     TEMP_FAILURE_RETRY(sem_wait(&requested));
                     stop();
                   }));
  waiter.detach();
  struct sigaction action{};
  action.sa_handler = [](int) { sem_post(&requested); };
  action.sa_flags = SA_RESTART;
  return CheckCall(sigaction(SIGTERM, &action, nullptr), "catch SIGTERM");
}

void ReleaseFreeMemory() { malloc_trim(0); }

}  // namespace bailiff::supervisor
