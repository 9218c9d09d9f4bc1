#include "base/path.h"
#include "base/status_macros.h"
#include "base/win32.h"
#include "serve/workspaces.h"

namespace bailiff::serve {

absl::StatusOr<FileId> IdentifyFolder(const std::string& real_path) {
  ASSIGN_OR_RETURN(const Handle folder,
                   win32::Open(real_path, FILE_READ_ATTRIBUTES));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(folder));
  // Had a link been followed, the folder would have another path.
  ASSIGN_OR_RETURN(const std::string reached, win32::PathOf(folder));
  if (info.type != FileType::kDirectory || reached != real_path) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the workspace ", ToWindowsPath(real_path), " is not a real folder"));
  }
  return info.id;
}

}  // namespace bailiff::serve
