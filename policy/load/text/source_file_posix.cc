#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "base/file.h"
#include "base/handle.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/load/text/source_file.h"

namespace bailiff::loading {

absl::StatusOr<std::string> ReadFileOrPipe(const std::string& path,
                                           size_t limit) {
  if (absl::StrContains(path, '\0')) {
    return absl::InvalidArgumentError("the policy's path contains a NUL byte");
  }
  const std::string shown = EscapeForDisplay(path);
  // Standard input cannot be opened by name if it is a socket, or a pipe that
  // another user made.
  ASSIGN_OR_RETURN(
      const Handle file,
      path == "/dev/stdin"
          ? Handle::Duplicate(STDIN_FILENO)
          : Handle::Adopt(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY),
                          absl::StrCat("cannot read the policy ", shown)));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  if (info.type == FileType::kDirectory) {
    return absl::InvalidArgumentError(
        absl::StrCat(shown, " is a folder, not a policy file"));
  }
  return ReadToEnd(file, limit);
}

}  // namespace bailiff::loading
