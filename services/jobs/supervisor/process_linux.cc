#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/status_macros.h"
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

void ReleaseFreeMemory() { malloc_trim(0); }

}  // namespace bailiff::supervisor
