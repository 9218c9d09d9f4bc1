#include "base/temporary/temporary_folder.h"

#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/file.h"
#include "base/fs/directory.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff {

absl::StatusOr<TemporaryFolder> TemporaryFolder::Create(
    const std::string& parent, absl::string_view prefix) {
  ASSIGN_OR_RETURN(const std::string real_parent, RealPath(parent));
  // Too long to guess, so nobody else can have made it first.
  std::random_device random;
  std::string path = JoinPath(
      real_parent, absl::StrFormat("%s%08x%08x", prefix, random(), random()));
  RETURN_IF_ERROR(MakePrivateDirectories(path));
  return TemporaryFolder(std::move(path));
}

absl::StatusOr<TemporaryFolder> TemporaryFolder::Create(
    const Host& host, absl::string_view prefix) {
  absl::Status failure = absl::NotFoundError("TEMP names no folder");
  for (const std::string& parent : UsualParents(host)) {
    absl::StatusOr<TemporaryFolder> folder = Create(parent, prefix);
    if (folder.ok()) return folder;
    failure = folder.status();
  }
  return failure;
}

std::vector<std::string> TemporaryFolder::UsualParents(const Host& host) {
  const std::string named =
      PathFromUser(host.Variable(kThisPlatform.temp_variable)).value_or("");
  std::vector<std::string> parents = {"/var/tmp", named, "/tmp"};
  if (!kThisPlatform.has_unix_folders) {
    parents = {named, JoinPath(host.home, "AppData/Local/Temp")};
  }
  std::erase_if(parents, [](const auto& path) { return !IsAbsolute(path); });
  return parents;
}

TemporaryFolder::~TemporaryFolder() {
  if (!path_.empty()) fs::RemoveTreePatiently(path_).IgnoreError();
}

absl::Status TemporaryFolder::Write(absl::string_view relative_path,
                                    absl::string_view content,
                                    uint32_t permissions) const {
  const std::string path = CleanPath(JoinPath(path_, relative_path));
  bool inside =
      IsWithin(path, path_) && !absl::StrContains(path, '\0') &&
      !(kThisPlatform.has_drive_letters && absl::StrContains(path, '\\'));
  for (std::string at = path; inside && at.size() > path_.size();
       at = std::string(DirName(at))) {
    inside = StatNoFollow(at).value_or(FileInfo()).type != FileType::kSymlink;
  }
  if (!inside) {
    return absl::InvalidArgumentError(absl::StrCat(
        EscapeForDisplay(relative_path), " leads out of its folder"));
  }
  const std::string name(BaseName(path));
  const auto write = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto folder,
                     fs::Directory::Make(std::string(DirName(path))));
    // In place, so that the file stays the one that is mounted or watched.
    ASSIGN_OR_RETURN(const fs::File file,
                     folder.Inspect(name).ok()
                         ? folder.OpenFile(name, fs::Access::kReadWrite)
                         : folder.MakeFile(name, 0600));
    RETURN_IF_ERROR(file.Resize(0));
    RETURN_IF_ERROR(file.WriteAt(0, content));
    return file.SetMode(permissions);
  };
  return fs::About(path, write());
}

}  // namespace bailiff
