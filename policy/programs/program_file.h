#ifndef BAILIFF_POLICY_PROGRAMS_PROGRAM_FILE_H_
#define BAILIFF_POLICY_PROGRAMS_PROGRAM_FILE_H_

#include <cstdint>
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
  // For one of npm's shims on Windows: the script that its interpreter runs.
  std::string script;
};

// On Windows, which files a name can stand for depends on who searches.
enum class Searcher : uint8_t {
  // Bailiff itself: the name with each extension of PATHEXT.
  kDirect,
  // The same, after the name as it is if it has any extension.
  kCmd,
  // Git Bash and its utilities: the name as it is, and then with ".exe".
  kBash,
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_PROGRAM_FILE_H_
