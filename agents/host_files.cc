#include "agents/host_files.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/fs/new_file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::agents {
namespace {

constexpr int kMostLinksFollowed = 40;
constexpr size_t kMostSettingsBytes = size_t{16} << 20;

absl::Status Replace(const std::string& real_path, absl::string_view content) {
  ASSIGN_OR_RETURN(const fs::Directory folder,
                   fs::Directory::Make(std::string(DirName(real_path))));
  const std::string name(BaseName(real_path));
  fs::Metadata found;
  const absl::StatusOr<fs::File> old =
      folder.OpenFile(name, fs::Access::kRead, &found);
  if (!old.ok() && !absl::IsNotFound(old.status())) return old.status();
  if (old.ok() && found.links > 1) {
    ASSIGN_OR_RETURN(const fs::File file,
                     folder.OpenFile(name, fs::Access::kReadWrite));
    RETURN_IF_ERROR(file.WriteAt(0, content));
    return file.Resize(content.size());
  }
  ASSIGN_OR_RETURN(fs::NewFile fresh, fs::NewFile::Create(folder, 0600));
  RETURN_IF_ERROR(fresh.file().WriteAt(0, content));
  if (old.ok()) RETURN_IF_ERROR(fresh.file().TakePermissionsOf(*old));
  // Only content that replaces other content is worth waiting for the disk.
  return fresh.Publish(
      name, fs::Overwrite::kYes,
      old.ok() && !content.empty() ? fs::Durable::kYes : fs::Durable::kNo);
}

}  // namespace

absl::StatusOr<std::string> FollowLinks(absl::string_view path,
                                        std::vector<std::string>* passed,
                                        std::string reached) {
  std::string rest(path);
  for (int links = 0; !rest.empty();) {
    std::string name;
    std::tie(name, rest) = std::pair<std::string, std::string>(
        absl::StrSplit(rest, absl::MaxSplits('/', 1)));
    if (name.empty()) continue;
    const std::string next = CleanPath(JoinPath(reached, name));
    if (next == "/proc") {
      return absl::PermissionDeniedError(
          absl::StrCat(path, " leads through the host's /proc"));
    }
    const absl::StatusOr<std::string> target = ReadLink(next);
    if (!target.ok()) {
      reached = next;
    } else if (++links > kMostLinksFollowed) {
      return absl::FailedPreconditionError(
          absl::StrCat("the symlinks of ", path, " form a loop"));
    } else {
      if (passed != nullptr) passed->push_back(next);
      if (IsAbsolute(*target)) reached = "/";
      rest = absl::StrCat(*target, "/", rest);
    }
  }
  return reached;
}

absl::StatusOr<std::optional<std::string>> ReadIfThere(
    const std::string& path) {
  absl::StatusOr<std::string> text = ReadFile(path, kMostSettingsBytes);
  if (absl::IsNotFound(text.status())) return std::nullopt;
  RETURN_IF_ERROR(text.status());
  return *std::move(text);
}

absl::Status SaveFile(const std::string& path, absl::string_view content) {
  ASSIGN_OR_RETURN(const std::string real_path, FollowLinks(path));
  return fs::About("cannot write " + real_path, Replace(real_path, content));
}

absl::Status RemoveFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string folder, FollowLinks(DirName(path)));
  if (!StatNoFollow(path).ok()) return absl::OkStatus();
  return fs::About("cannot remove " + path,
                   fs::RemoveTree(JoinPath(folder, BaseName(path))));
}

}  // namespace bailiff::agents
