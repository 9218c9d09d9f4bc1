#include "absl/strings/numbers.h"
#include "base/host.h"
#include "base/win32.h"
#include "services/jobs/live/supervisor_handles.h"
#include "services/jobs/supervisor/process.h"

namespace bailiff::supervisor {
namespace {

Handle TakeInherited(const Host& host, const char* variable) {
  Handle::Native native = Handle::kInvalid;
  const bool inherited =
      absl::SimpleAtoi(host.Variable(variable), &native) &&
      SetHandleInformation(win32::Raw(native), HANDLE_FLAG_INHERIT, 0);
  return inherited ? Handle(native) : Handle();
}

}  // namespace

// A process on Windows outlives its parent as it is.
absl::StatusOr<Inheritance> LeaveHost() {
  const Host host = Host::Current();
  Inheritance inheritance{TakeInherited(host, jobs::kOrderVariable),
                          TakeInherited(host, jobs::kTempVariable)};
  if (GetFileType(win32::Raw(inheritance.orders)) != FILE_TYPE_PIPE) {
    return absl::FailedPreconditionError(
        "only a runner starts a supervisor: use `bailiff job start`");
  }
  // A host that ignores Ctrl-C would pass that on to a job's terminal.
  SetConsoleCtrlHandler(nullptr, FALSE);
  return inheritance;
}

// Windows does not ask a process that has no console or window.
absl::Status StopOnRequest(std::function<void()>) { return absl::OkStatus(); }

void ReleaseFreeMemory() { HeapCompact(GetProcessHeap(), 0); }

}  // namespace bailiff::supervisor
