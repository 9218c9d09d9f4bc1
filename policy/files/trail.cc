#include "policy/files/trail.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/fs/resolve.h"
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

// Goes through the host's files by path.
class HostCursor final : public fs::Cursor {
 public:
  HostCursor(absl::string_view folder, const Platform& platform)
      : trail_{.end = std::string(folder)}, platform_(platform) {}

  Trail Follow(absl::string_view path) && {
    if (fs::Resolve(path, *this).ok() && !looked_) Look(trail_.end);
    return std::move(trail_);
  }

  absl::StatusOr<std::string> ToStartOf(absl::string_view path) override {
    trail_.end = "/";
    looked_ = false;
    return std::string(path);
  }

  absl::Status ToParent(fs::PendingNames&) override {
    if (!platform_.has_drive_letters ||
        windows::VolumeOf(trail_.end) != trail_.end) {
      trail_.end = std::string(DirName(trail_.end));
    }
    looked_ = false;
    return absl::OkStatus();
  }

  Link ToChild(absl::string_view name, const fs::PendingNames&) override {
    std::string next = platform_.ignores_file_case
                           ? EntryOnWindows(trail_.end, name)
                           : JoinPath(trail_.end, name);
    // Nothing lies in what is missing.
    if (!looked_ || trail_.info || platform_.has_drive_letters) Look(next);
    looked_ = !trail_.info || trail_.info->type != FileType::kSymlink;
    if (looked_) {
      trail_.end = std::move(next);
      return std::nullopt;
    }
    trail_.info.reset();
    const absl::StatusOr<std::string> text = ReadLink(next);
    if (!text.ok() || std::ssize(trail_.links) == fs::kMostSymlinks) {
      return StopAt(std::move(next));
    }
    trail_.links.push_back({next, *text});
    if (platform_.has_drive_letters && LeadsToAnotherShare(next, *text)) {
      return StopAt(CleanPath(*text));
    }
    return *text;
  }

 private:
  void Look(const std::string& path) {
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    trail_.info = info.ok() ? std::optional(*info) : std::nullopt;
  }

  absl::Status StopAt(std::string end) {
    trail_.end = std::move(end);
    return absl::AbortedError("the link is not followed");
  }

  Trail trail_;
  const Platform& platform_;
  // Whether `trail_.info` is about `trail_.end`.
  bool looked_ = false;
};

}  // namespace

bool HasEntryOnWindows(const std::string& folder, absl::string_view name) {
  return StatNoFollow(kThisPlatform.ignores_file_case
                          ? JoinPath(folder, name)
                          : EntryOnWindows(folder, name))
      .ok();
}

Trail FollowTrail(absl::string_view path, absl::string_view folder,
                  const Platform& platform) {
  return HostCursor(folder, platform).Follow(path);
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
