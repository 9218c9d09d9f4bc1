#include "base/fs/directory.h"

#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::fs {

absl::StatusOr<Directory> Directory::Make(const std::string& real_path) {
  absl::StatusOr<Directory> found = Open(real_path);
  const std::string parent(DirName(real_path));
  if (!absl::IsNotFound(found.status()) || parent == real_path) {
    return About(real_path, std::move(found));
  }
  ASSIGN_OR_RETURN(const Directory above, Make(parent));
  return About(real_path, above.MakeBeneath(BaseName(real_path)));
}

absl::StatusOr<Directory> Directory::MakeBeneath(absl::string_view path) const {
  ASSIGN_OR_RETURN(Handle own, Handle::Duplicate(handle_.get()));
  Directory folder(std::move(own));
  for (const absl::string_view part :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (part == ".") continue;
    const std::string name(part);
    const absl::Status made = folder.MakePrivateDirectory(name);
    if (!made.ok() && !absl::IsAlreadyExists(made)) return made;
    ASSIGN_OR_RETURN(folder, folder.OpenDirectory(name));
  }
  return folder;
}

Unlocked::Unlocked(const Directory& folder) : folder_(folder) {
  const absl::StatusOr<FileInfo> info = Stat(folder.handle());
  if (info.ok() && (info->permissions & 0700) != 0700 &&
      folder.ChangeMode(".", info->permissions | 0700).ok()) {
    mode_before_ = info->permissions;
  }
}

Unlocked::~Unlocked() {
  if (mode_before_) folder_.ChangeMode(".", *mode_before_).IgnoreError();
}

absl::Status About(absl::string_view path, const absl::Status& status) {
  if (status.ok() || absl::IsCancelled(status)) return status;
  return {status.code(),
          absl::StrCat(PathForUser(path), ": ", status.message())};
}

}  // namespace bailiff::fs
