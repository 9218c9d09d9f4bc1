#ifndef BAILIFF_BASE_EXEC_ATTEMPT_H_
#define BAILIFF_BASE_EXEC_ATTEMPT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/handle.h"

namespace bailiff {

// A file that an exec would load. Paths are as the sandbox sees them.
struct ExecFile {
  // As given to exec or written after "#!", made absolute. For /proc/self/exe
  // and for a descriptor, the path of the file behind it.
  std::string path;
  // With symlinks followed. Empty for a file with no name, such as a memfd.
  std::string real_path;
  FileInfo info;
  // The argument on this file's "#!" line, if it is a script with one.
  std::string shebang_argument;
  // Open for reading, when the sandbox was asked for it and could.
  Handle content;
};

// One call of execve or execveat, waiting for a ruling.
struct ExecAttempt {
  // The program, then each interpreter that the kernel would load for it.
  std::vector<ExecFile> files;
  std::vector<std::string> argv;
  // Each as "NAME=value".
  std::vector<std::string> environment;
  std::string working_directory;
  // The caller, which keeps its pid through the exec, and the file it runs now.
  int64_t pid = 0;
  std::string caller;
  // If the caller is a shell, the first 4096 bytes of its own arguments, each
  // ended by a NUL.
  std::string caller_argv;
  // The run's own first exec, which the planner has judged already.
  bool first = false;
};

enum class ExecAction : uint8_t {
  kAllow,
  // Also, unasked, whenever the same program starts the same unchanged file by
  // the same path and argv[0], unless the next argument is -c.
  kAllowAlways,
  // Fails with EACCES.
  kDeny,
  // For `SHELL -c TEXT`: starts the shell with the text blanked.
  kSkip,
};

}  // namespace bailiff

#endif  // BAILIFF_BASE_EXEC_ATTEMPT_H_
