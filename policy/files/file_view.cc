#include "policy/files/file_view.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/fs/resolve.h"
#include "base/path.h"
#include "policy/files/defaults/toolchains.h"
#include "policy/files/trail.h"
#include "policy/files/wish.h"
#include "policy/windows/names.h"
#include "policy/windows/paths.h"

namespace bailiff {
namespace {

bool IsHostFolder(const PathGrant* grant) {
  return grant != nullptr && grant->directory && grant->path == grant->source;
}

// Of two grants of one path, the lesser stands.
auto GrantOrder(const PathGrant& grant) {
  return std::tuple<const std::string&, bool, bool, bool>(
      grant.path, grant.path != grant.source,
      grant.kind != PathGrant::Kind::kWrite, grant.needs_masks);
}

// A name in `path` that may be, or may come to be, another file's short name.
absl::string_view FindShortName(absl::string_view path) {
  for (; path.size() > 1; path = DirName(path)) {
    const absl::string_view name = BaseName(path);
    if (!windows::LooksLikeShortName(name)) continue;
    const auto entries = ListDirectory(std::string(DirName(path)));
    if (!entries.ok() ||
        std::ranges::count(*entries, name, &DirectoryEntry::name) == 0) {
      return name;
    }
  }
  return {};
}

}  // namespace

FileView::FileView(std::vector<PathGrant> candidates, Layout layout,
                   const Platform& platform)
    : has_drive_letters_(platform.has_drive_letters),
      layout_(std::move(layout)),
      mounts_({{"/tmp", {Area::kTmp}},
               {"/dev", {Area::kDev}},
               {"/proc", {Area::kProc}},
               {layout_.home, {Area::kHome}}}) {
  if (!platform.has_mounts) mounts_.clear();
  for (const PathGrant& folder : layout_.kept) {
    mounts_.try_emplace(folder.path, Mount{Area::kTmp});
  }
  std::ranges::stable_sort(candidates, {}, GrantOrder);
  for (PathGrant& grant : candidates) {
    const PathGrant* outer = PlaceOf(grant.path).grant;
    if (outer != nullptr && (outer->path == grant.path || !outer->directory)) {
      continue;
    }
    const bool adds = !IsHostFolder(outer) || grant.path == layout_.workspace ||
                      grant.kind == PathGrant::Kind::kSocket ||
                      (outer->needs_masks && !grant.needs_masks) ||
                      (grant.kind == PathGrant::Kind::kWrite &&
                       outer->kind == PathGrant::Kind::kRead);
    if (adds) Keep(std::move(grant));
  }

  if (platform.has_mounts) PinParents(layout_.home);
  std::ranges::sort(grants_, {}, &PathGrant::path);
  for (size_t i = 0; i < grants_.size(); ++i)
    mounts_[grants_[i].path].grant = i;
  // A rule may have granted the host's own.
  std::erase_if(layout_.kept, [&](const PathGrant& folder) {
    return mounts_[folder.path].area == Area::kGrant;
  });
  for (size_t i = 0; i < layout_.kept.size(); ++i) {
    mounts_[layout_.kept[i].path].grant = i;
  }
  if (platform.has_mounts) {
    ClosePassageTo(layout_.home, false);
    for (const PathGrant& grant : grants_) {
      ClosePassageTo(
          grant.path,
          IsWithinAny(grant.path, layout_.projects) ||
              (grant.kind == PathGrant::Kind::kWrite &&
               !absl::StartsWith(RelativeTo(grant.path, layout_.home), ".")));
    }
    FurnishHome();
  }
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

// Tools write beside what they are granted in the home, as cargo does.
void FileView::ClosePassageTo(const std::string& path, bool in_home_too) {
  absl::string_view passage;
  absl::string_view folder = DirName(path);
  for (; folder != "/" && !mounts_.contains(folder); folder = DirName(folder)) {
    passage = folder;
  }
  const Place outer = PlaceOf(folder);
  const bool home = folder == layout_.home && !IsHostFolder(outer.grant);
  if (passage.empty() || !(home ? in_home_too : outer.area == Area::kTmp)) {
    return;
  }
  closed_.emplace_back(passage);
  mounts_[passage] = {Area::kNothing};
}

void FileView::FurnishHome() {
  const bool users_own = IsHostFolder(PlaceOf(layout_.home).grant);
  const auto is_taken = [&](const std::string& path) {
    return users_own || std::ranges::any_of(grants_, [&](const auto& grant) {
             // pnpm keeps its store in a folder that is on the PATH.
             return IsWithin(grant.path, path) ||
                    (IsWithin(path, grant.path) &&
                     !IsWithin(layout_.home, grant.path) &&
                     grant.why != kToolchainsReason);
           });
  };
  const auto path_of = [&](const std::string& name) {
    return CleanPath(JoinPath(layout_.home, name));
  };
  std::erase_if(layout_.sealed, [&](const std::string& name) {
    return is_taken(path_of(name));
  });
  std::erase_if(layout_.caches,
                [&](const PathGrant& cache) { return is_taken(cache.path); });
  for (const std::string& name : layout_.sealed) {
    mounts_[path_of(name)] = {Area::kSealed};
  }
  for (const PathGrant& cache : layout_.caches) {
    mounts_[cache.path] = {Area::kCache};
  }
}

FileView::Place FileView::PlaceOf(const Mount& mount) const {
  const auto& grants = mount.area == Area::kGrant ? grants_ : layout_.kept;
  return {mount.area, mount.grant ? &grants[*mount.grant] : nullptr};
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

FileView::Resolved FileView::ResolveOnWindows(absl::string_view path) const {
  const auto on_other_share = [&](absl::string_view at) {
    return windows::IsOnShare(at) &&
           std::ranges::none_of(grants_, [&](const PathGrant& grant) {
             return absl::EqualsIgnoreCase(windows::VolumeOf(grant.source),
                                           windows::VolumeOf(at));
           });
  };
  const absl::StatusOr<std::string> clean =
      windows::ResolvePath("/", ToWindowsPath(path));
  if (!clean.ok()) {
    return {.path = std::string(path),
            .problem = std::string(clean.status().message())};
  }
  Trail trail = on_other_share(*clean)
                    ? Trail{*clean}
                    : FollowTrail(*clean, "/", kWindowsPlatform);
  Resolved resolved{
      .path = std::move(trail.end),
      .too_many_links = std::ssize(trail.links) >= fs::kMostSymlinks,
      .links = std::move(trail.links)};
  if (on_other_share(resolved.path)) {
    resolved.problem = "it lies on a network share that is not granted";
  } else if (const auto name = FindShortName(resolved.path); !name.empty()) {
    resolved.problem =
        absl::StrCat("\"", name, "\" may be the short name of another file");
  } else {
    resolved.problem = windows::PathProblem(resolved.path);
  }
  if (!resolved.problem.empty() || resolved.too_many_links) return resolved;
  resolved.info = trail.info;
  // Nothing is mounted, so the persistent home does not cover the host's.
  if (const Place place = PlaceOf(resolved.path);
      place.grant != nullptr && place.grant->path == place.grant->source) {
    resolved.place = place;
  }
  return resolved;
}

// Goes through the tree that commands see, by path.
class FileView::ViewCursor final : public fs::Cursor {
 public:
  explicit ViewCursor(const FileView& view) : view_(view) {}

  Resolved Follow(absl::string_view path) && {
    if (!fs::Resolve(path, *this).ok()) {
      return {.path = std::move(last_link_), .too_many_links = true};
    }
    if (!inspected_) view_.Inspect(at_);
    return std::move(at_);
  }

  absl::StatusOr<std::string> ToStartOf(absl::string_view path) override {
    BackTo("/");
    return std::string(path);
  }

  absl::Status ToParent(fs::PendingNames&) override {
    BackTo(DirName(at_.path));
    return absl::OkStatus();
  }

  Link ToChild(absl::string_view name, const fs::PendingNames&) override {
    inspected_ = false;
    absl::StrAppend(&at_.path, at_.path == "/" ? "" : "/", name);
    if (const auto mount = view_.mounts_.find(at_.path);
        mount != view_.mounts_.end()) {
      at_.place = view_.PlaceOf(mount->second);
      // The top of a granted folder is known to be no link.
      if (at_.place.grant && at_.place.grant->directory) return std::nullopt;
    }
    std::optional<std::string> text = view_.Inspect(at_);
    inspected_ = !text;
    if (text) {
      last_link_ = at_.path;
      BackTo(DirName(at_.path));
    }
    return text;
  }

 private:
  void BackTo(absl::string_view ancestor) {
    at_.path.resize(ancestor.size());
    at_.place = view_.PlaceOf(at_.path);
    inspected_ = false;
  }

  const FileView& view_;
  Resolved at_{.path = "/"};
  std::string last_link_;
  // Whether `at_.info` is about `at_.path`.
  bool inspected_ = false;
};

FileView::Resolved FileView::Resolve(absl::string_view path) const {
  return has_drive_letters_ ? ResolveOnWindows(path)
                            : ViewCursor(*this).Follow(path);
}

}  // namespace bailiff
