#include "policy/files/trail.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/windows/paths.h"

namespace bailiff {
namespace {

// The entry that Windows opens for `name`. A disk that tells case apart is
// searched, so that a plan for Windows can be tested anywhere.
std::string EntryOnWindows(const std::string& folder, absl::string_view name) {
  std::string path = JoinPath(folder, name);
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  if (kThisPlatform.ignores_file_case && info.ok() &&
      info->type != FileType::kSymlink) {
    return RealPath(path).value_or(path);
  }
  if (kThisPlatform.ignores_file_case || info.ok()) return path;
  for (const DirectoryEntry& entry :
       ListDirectory(folder).value_or(std::vector<DirectoryEntry>())) {
    if (absl::EqualsIgnoreCase(entry.name, name)) {
      return JoinPath(folder, entry.name);
    }
  }
  return path;
}

// A look at a share sends the user's credentials to whoever a link names.
bool LeadsToAnotherShare(absl::string_view link, absl::string_view target) {
  return windows::IsOnShare(target) &&
         !absl::EqualsIgnoreCase(windows::VolumeOf(link),
                                 windows::VolumeOf(CleanPath(target)));
}

}  // namespace

bool HasEntryOnWindows(const std::string& folder, absl::string_view name) {
  return StatNoFollow(kThisPlatform.ignores_file_case
                          ? JoinPath(folder, name)
                          : EntryOnWindows(folder, name))
      .ok();
}

std::optional<absl::string_view> PendingNames::Next() {
  while (position_ < rest_.size()) {
    const size_t end = std::min(rest_.find('/', position_), rest_.size());
    const absl::string_view name(rest_.data() + position_, end - position_);
    position_ = end;
    if (position_ < rest_.size()) ++position_;
    if (!name.empty() && name != ".") return name;
  }
  return std::nullopt;
}

void PendingNames::Prepend(absl::string_view path) {
  rest_ = absl::StrCat(path, "/", absl::string_view(rest_).substr(position_));
  position_ = 0;
}

Trail FollowTrail(absl::string_view path, absl::string_view folder,
                  const Platform& platform) {
  Trail trail{.end = std::string(IsAbsolute(path) ? "/" : folder)};
  PendingNames names(path);
  bool looked = false;
  while (const std::optional<absl::string_view> name = names.Next()) {
    if (*name == "..") {
      if (!platform.has_drive_letters ||
          windows::VolumeOf(trail.end) != trail.end) {
        trail.end = std::string(DirName(trail.end));
      }
      looked = false;
      continue;
    }
    std::string next = platform.ignores_file_case
                           ? EntryOnWindows(trail.end, *name)
                           : JoinPath(trail.end, *name);
    const absl::StatusOr<FileInfo> info = StatNoFollow(next);
    looked = !info.ok() || info->type != FileType::kSymlink;
    trail.info.reset();
    if (looked) {
      if (info.ok()) trail.info = *info;
      trail.end = std::move(next);
      continue;
    }
    absl::StatusOr<std::string> text = ReadLink(next);
    if (!text.ok() || std::ssize(trail.links) == kMostSymlinks) {
      trail.end = std::move(next);
      return trail;
    }
    if (platform.has_drive_letters && LeadsToAnotherShare(next, *text)) {
      trail.end = CleanPath(*text);
      trail.links.push_back({std::move(next), *std::move(text)});
      return trail;
    }
    if (IsAbsolute(*text)) trail.end = "/";
    names.Prepend(*text);
    trail.links.push_back({std::move(next), *std::move(text)});
  }
  if (!looked) {
    const absl::StatusOr<FileInfo> info = StatNoFollow(trail.end);
    trail.info = info.ok() ? std::optional(*info) : std::nullopt;
  }
  return trail;
}

absl::StatusOr<std::string> ReadUnlinkedFile(const std::string& path,
                                             size_t limit) {
  ASSIGN_OR_RETURN(const Handle file, OpenRegularFile(path));
  ASSIGN_OR_RETURN(const FileInfo opened, Stat(file));
  const Trail trail = FollowTrail(path);
  if (!trail.links.empty() || !trail.info || trail.info->id != opened.id) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, ": reached through a symlink"));
  }
  return ReadToEnd(file, limit);
}

}  // namespace bailiff
