#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/win32.h"
#include "policy/load/text/source_file.h"

namespace bailiff::loading {

absl::StatusOr<std::string> ReadFileOrPipe(const std::string& path,
                                           size_t limit) {
  const absl::StatusOr<Handle> file = path == "/dev/stdin"
                                          ? Handle::Duplicate(0)
                                          : win32::Open(path, GENERIC_READ);
  if (!file.ok()) {
    return absl::Status(
        file.status().code(),
        "cannot read the policy " + EscapeForDisplay(file.status().message()));
  }
  ASSIGN_OR_RETURN(const FileInfo info, Stat(*file));
  if (info.type == FileType::kDirectory) {
    return absl::InvalidArgumentError(EscapeForDisplay(ToWindowsPath(path)) +
                                      " is a folder, not a policy file");
  }
  return ReadToEnd(*file, limit);
}

}  // namespace bailiff::loading
