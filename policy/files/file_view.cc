#include "policy/files/file_view.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

bool IsHostFolder(const PathGrant* grant) {
  return grant != nullptr && grant->directory && grant->path == grant->source;
}

// Of two grants of one path, the lesser stands.
auto GrantOrder(const PathGrant& grant) {
  return std::tuple<const std::string&, bool, bool>(
      grant.path, grant.path != grant.source,
      grant.kind != PathGrant::Kind::kWrite);
}

}  // namespace

FileView::FileView(std::vector<PathGrant> candidates,
                   const std::string& workspace, const std::string& home)
    : mounts_({{"/tmp", {Area::kTmp}},
               {"/dev", {Area::kDev}},
               {"/proc", {Area::kProc}},
               {home, {Area::kHome}}}) {
  std::ranges::stable_sort(candidates, {}, GrantOrder);
  for (PathGrant& grant : candidates) {
    const PathGrant* outer = PlaceOf(grant.path).grant;
    if (outer != nullptr && (outer->path == grant.path || !outer->directory)) {
      continue;
    }
    const bool adds = !IsHostFolder(outer) || grant.path == workspace ||
                      grant.kind == PathGrant::Kind::kSocket ||
                      (grant.kind == PathGrant::Kind::kWrite &&
                       outer->kind == PathGrant::Kind::kRead);
    if (adds) Keep(std::move(grant));
  }

  PinParents(home);
  std::ranges::sort(grants_, {}, &PathGrant::path);
  for (size_t i = 0; i < grants_.size(); ++i)
    mounts_[grants_[i].path].grant = i;
  for (const auto& [path, mount] : mounts_) {
    absl::string_view folder = DirName(path);
    while (passages_.emplace(folder).second) folder = DirName(folder);
  }
}

void FileView::Keep(PathGrant grant) {
  mounts_[grant.path] = {Area::kGrant, grants_.size()};
  grants_.push_back(std::move(grant));
}

// A command that renamed a parent would find the real folder uncovered in the
// next run. A mount cannot be renamed.
void FileView::PinParents(const std::string& path) {
  for (std::string folder(DirName(path)); folder != "/";
       folder = std::string(DirName(folder))) {
    const PathGrant* outer = PlaceOf(folder).grant;
    if (!IsHostFolder(outer) || outer->kind != PathGrant::Kind::kWrite ||
        outer->path == folder) {
      continue;
    }
    const absl::StatusOr<FileInfo> info = StatNoFollow(folder);
    if (!info.ok() || info->type != FileType::kDirectory) continue;
    PathGrant pin = *outer;
    pin.path = pin.source = folder;
    pin.id = info->id;
    Keep(std::move(pin));
  }
}

FileView::Place FileView::PlaceOf(const Mount& mount) const {
  return {mount.area,
          mount.area == Area::kGrant ? &grants_[mount.grant] : nullptr};
}

FileView::Place FileView::PlaceOf(absl::string_view path) const {
  for (; path.size() > 1; path = DirName(path)) {
    if (const auto mount = mounts_.find(path); mount != mounts_.end()) {
      return PlaceOf(mount->second);
    }
  }
  return {};
}

std::string FileView::HostPath(const PathGrant& grant, absl::string_view path) {
  return absl::StrCat(grant.source, path.substr(grant.path.size()));
}

std::optional<std::string> FileView::Inspect(Resolved& resolved) const {
  resolved.info.reset();
  const PathGrant* grant = resolved.place.grant;
  if (grant == nullptr) return std::nullopt;
  if (grant->kind == PathGrant::Kind::kSymlink) return grant->source;
  const std::string host_path = HostPath(*grant, resolved.path);
  const absl::StatusOr<FileInfo> info = StatNoFollow(host_path);
  if (!info.ok()) return std::nullopt;
  if (info->type != FileType::kSymlink) {
    resolved.info = *info;
    return std::nullopt;
  }
  // A link that is gone by now is tried again.
  return ReadLink(host_path).value_or(std::string(BaseName(host_path)));
}

FileView::Resolved FileView::Resolve(absl::string_view path) const {
  Resolved resolved{.path = "/"};
  PendingNames names(path);
  bool inspected = false;
  int links = 0;
  while (const std::optional<absl::string_view> name = names.Next()) {
    inspected = false;
    if (*name == "..") {
      resolved.path.resize(DirName(resolved.path).size());
      resolved.place = PlaceOf(resolved.path);
      continue;
    }
    absl::StrAppend(&resolved.path, resolved.path == "/" ? "" : "/", *name);
    if (const auto mount = mounts_.find(resolved.path);
        mount != mounts_.end()) {
      resolved.place = PlaceOf(mount->second);
      // The top of a granted folder is known to be no link.
      if (resolved.place.grant && resolved.place.grant->directory) continue;
    }
    const std::optional<std::string> text = Inspect(resolved);
    inspected = !text;
    if (inspected) continue;
    if (++links > kMostSymlinks) {
      return {.path = std::move(resolved.path), .too_many_links = true};
    }
    resolved.path.resize(IsAbsolute(*text) ? 1 : DirName(resolved.path).size());
    resolved.place = PlaceOf(resolved.path);
    names.Prepend(*text);
  }
  if (!inspected) Inspect(resolved);
  return resolved;
}

}  // namespace bailiff
