#ifndef BAILIFF_POLICY_PROGRAMS_PROGRAM_FILE_H_
#define BAILIFF_POLICY_PROGRAMS_PROGRAM_FILE_H_

#include <string>
#include <vector>

#include "base/file.h"

namespace bailiff {

struct ProgramFile {
  // The absolute path that exec would be given.
  std::string path;
  std::string real_path;
  FileInfo info;
  // A command could have made it, so it is not trusted for its name: the file
  // lies in a writable path, or a link there gives it a name not its own.
  bool writable = false;
  // Where the host can open it, if that is known.
  std::string host_path;
};

struct Program {
  ProgramFile file;
  // For a script, what runs it, in order. `#!/usr/bin/env X` gives env and X.
  std::vector<ProgramFile> interpreters;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_PROGRAM_FILE_H_
