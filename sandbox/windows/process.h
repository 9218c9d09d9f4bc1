#ifndef BAILIFF_SANDBOX_WINDOWS_PROCESS_H_
#define BAILIFF_SANDBOX_WINDOWS_PROCESS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "base/win32.h"
#include "sandbox/spec.pb.h"
#include "sandbox/windows/job_object.h"

namespace bailiff::win32 {

// Where a process starts. All of it is borrowed.
struct Surroundings {
  const JobObject& job;
  // Invalid for the host's own token.
  const Handle& token;
  std::wstring desktop;
  HPCON console = nullptr;
  // Stdin, stdout and stderr, or none for the console's. It inherits no others.
  std::vector<HANDLE> streams;
};

struct Process {
  Handle handle;
  DWORD id = 0;
};

// The process is in the job from its creation, so a host that dies meanwhile
// leaves nothing behind.
absl::StatusOr<Process> StartProcess(const internal::CommandSpec& command,
                                     Surroundings surroundings);

// Why commands get no limits on the user interface, if they get none. Windows
// documents that such limits keep job objects from nesting, and Node dies if it
// cannot nest one. So that is tried once, on a process that never runs.
const absl::Status& CheckInterfaceLimits();

// Where cmd.exe is.
absl::StatusOr<std::string> SystemFolder();

// Sorted as Windows requires. Of names that differ only in case, the last wins.
std::wstring EnvironmentBlock(const internal::CommandSpec& command);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_PROCESS_H_
