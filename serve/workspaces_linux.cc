#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/handle.h"
#include "base/status_macros.h"
#include "serve/workspaces.h"

namespace bailiff::serve {

absl::StatusOr<FileId> IdentifyFolder(const std::string& real_path) {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  const std::string what = absl::StrCat("open the workspace ", real_path);
  ASSIGN_OR_RETURN(Handle folder, Handle::Adopt(open("/", kFlags), what));
  for (const absl::string_view part :
       absl::StrSplit(real_path, '/', absl::SkipEmpty())) {
    const std::string name(part);
    ASSIGN_OR_RETURN(
        folder,
        Handle::Adopt(openat(folder.get(), name.c_str(), kFlags), what));
  }
  ASSIGN_OR_RETURN(const FileInfo info, Stat(folder));
  return info.id;
}

}  // namespace bailiff::serve
