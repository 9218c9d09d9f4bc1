#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_EXEC_FILES_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_EXEC_FILES_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/handle.h"
#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// What execveat is given. For execve, `folder` is AT_FDCWD and `flags` is 0.
struct ExecTarget {
  pid_t pid;
  int folder;
  std::string path;
  int flags;
};

// Finds the files that the kernel would load: the program, and each interpreter
// after it. Adds them to `exec`, and to `contents` open for reading.
// Returns 0, or the errno with which the exec is to fail.
int FindExecFiles(const ExecTarget& target, wire::Exec& exec,
                  std::vector<Handle>& contents);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_EXEC_FILES_H_
