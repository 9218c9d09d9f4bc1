#include "policy/files/trail.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff {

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

Trail FollowTrail(absl::string_view path, absl::string_view folder) {
  Trail trail{.end = std::string(IsAbsolute(path) ? "/" : folder)};
  PendingNames names(path);
  bool looked = false;
  while (const std::optional<absl::string_view> name = names.Next()) {
    if (*name == "..") {
      trail.end = std::string(DirName(trail.end));
      looked = false;
      continue;
    }
    std::string next = JoinPath(trail.end, *name);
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
