#ifndef BAILIFF_POLICY_GUARD_LOADER_H_
#define BAILIFF_POLICY_GUARD_LOADER_H_

// The dynamic loader is a program too, and runs any readable file that it is
// given, with no further exec.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/files/file_access.h"
#include "policy/programs/program_file.h"
#include "policy/rules/rule_set.h"

namespace bailiff {

// Tells the loader by its name, and a command's copy of it by its content. A
// copy that was altered is one more program of the command's own.
class LoaderRecognizer {
 public:
  explicit LoaderRecognizer(const FileAccess& files) : files_(files) {}

  bool IsLoader(const ProgramFile& file);

 private:
  const FileAccess& files_;
  // The system's loaders. Found when first needed.
  std::optional<std::vector<FileAccess::Located>> loaders_;
};

struct LoaderCall {
  // The index of the argument that names the program to run, if one does.
  std::optional<size_t> program;
  // What that program is told its name is.
  absl::string_view argv0;
  // An option brings in more code, as --preload does, or is unknown.
  bool loads_more = false;
};

LoaderCall ParseLoaderCall(std::span<const Argument> arguments);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_LOADER_H_
