// Prints the default filter, so that no run has to compile it.

#include <seccomp.h>
#include <unistd.h>

#include <cstdio>

#include "base/handle.h"
#include "sandbox/linux/filter/syscall_filter.h"

int main() {
  // Or libseccomp asks the kernel that builds whether it can kill a process,
  // and QEMU's user mode has no seccomp.
  constexpr unsigned kLevelThatKillsProcesses = 3;
  seccomp_api_set(kLevelThatKillsProcesses);
  const absl::StatusOr<std::string> filter = bailiff::CompileFilter({});
  const absl::Status status =
      filter.ok() ? bailiff::WriteAll(STDOUT_FILENO, *filter) : filter.status();
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
