#include "base/fs/directory.h"
#include "base/status_macros.h"
#include "serve/workspaces.h"

namespace bailiff::serve {

absl::StatusOr<FileId> IdentifyFolder(const std::string& real_path) {
  ASSIGN_OR_RETURN(const fs::Directory folder,
                   fs::About("open the workspace " + real_path,
                             fs::Directory::Open(real_path)));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(folder.handle()));
  return info.id;
}

}  // namespace bailiff::serve
