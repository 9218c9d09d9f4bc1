// Says what commands can do with one path, and why.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/utf8.h"
#include "policy/files/file_access_state.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_repository.h"

namespace bailiff {
namespace {

constexpr absl::string_view kWritableDevices[] = {
    "/dev/null",  "/dev/zero",   "/dev/full",   "/dev/random",  "/dev/urandom",
    "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty",     "/dev/ptmx",
    "/dev/fd",    "/dev/pts",    "/dev/shm",    "/proc/self/fd"};

struct PathAnswer {
  bool readable = false;
  bool writable = false;
  std::string explanation;
};

std::string HowToAllow(absl::string_view field, absl::string_view path,
                       absl::string_view workspace) {
  return absl::StrCat(". To allow it, add: ",
                      SpellSetting(field, RelativeTo(path, workspace)));
}

// Whether a name that the default hides is visible all the same.
bool IsSpared(const std::string& path,
              const std::vector<std::string>& projects) {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  if (!info.ok()) return false;
  return info->type == FileType::kDirectory ? IsSparedFolder(path)
                                            : IsAsGitRecords(path, projects);
}

bool IsGitsOwnEntry(const std::string& folder, absl::string_view name) {
  if (absl::EqualsIgnoreCase(name, ".git")) {
    const auto info = StatNoFollow(JoinPath(folder, name));
    return info.ok() && info->type != FileType::kDirectory;
  }
  return absl::EqualsIgnoreCase(BaseName(folder), ".git") ||
         IsGitFolder(folder);
}

PathAnswer ExplainNotGranted(absl::string_view path,
                             absl::string_view workspace) {
  return {false, false,
          absl::StrCat("outside everything that the policy grants",
                       HowToAllow("read", path, workspace))};
}

PathAnswer ExplainOutsideGrants(const FileView& view,
                                const FileView::Resolved& resolved,
                                absl::string_view workspace,
                                absl::string_view home) {
  const std::string& path = resolved.path;
  const auto holds = [&](absl::string_view at) { return IsWithin(path, at); };
  if (std::ranges::any_of(kWritableDevices, holds)) {
    return {true, true, "one of the sandbox's own devices"};
  }
  const char* lasting = resolved.place.grant != nullptr
                            ? "lasts from run to run"
                            : "starts empty";
  switch (resolved.place.area) {
    case FileView::Area::kTmp:
      return {true, true,
              absl::StrCat("in the private ", holds("/tmp") ? "" : "/var",
                           "/tmp, which is not the host's")};
    case FileView::Area::kSealed:
      return {true, false,
              absl::StrCat("settings of the private home, which later commands "
                           "would obey",
                           HowToAllow("write", path, workspace))};
    case FileView::Area::kCache:
      return {true, true,
              "among your downloads; writes go to the private home"};
    case FileView::Area::kProc:
      return {true, false, "in the sandbox's own /proc"};
    case FileView::Area::kHome:
      // What the user means is the host's file, if there is one.
      if (path != home && !view.IsPassage(path) && StatNoFollow(path).ok()) {
        return {false, true,
                absl::StrCat("the host's file is out of reach; writes go to "
                             "the private home, which ",
                             lasting, HowToAllow("read", path, workspace))};
      }
      return {true, true,
              absl::StrCat("in the private home, which ", lasting,
                           " and is not the host's")};
    default:
      break;
  }
  if (view.IsPassage(path) || path == "/dev") {
    return {true, false, "a folder that shows only what is granted beneath it"};
  }
  return ExplainNotGranted(path, workspace);
}

PathAnswer ExplainInGrant(const FileView::Resolved& resolved,
                          const NameClass& covered, const FileAccess& files) {
  const std::string& workspace = files.workspace();
  const PathGrant& grant = *resolved.place.grant;
  const std::string& path = resolved.path;
  if (!covered.hidden.empty()) {
    return {false, false,
            absl::StrCat("hidden by ", covered.hidden,
                         covered.hidden_by_default || covered.hidden_as_unknown
                             ? HowToAllow("read", path, workspace)
                             : "")};
  }
  if (grant.kind == PathGrant::Kind::kSocket) {
    return {true, true, absl::StrCat("a socket, granted by ", grant.why)};
  }
  if (const std::string& top = files.enclosing_repository();
      grant.kind == PathGrant::Kind::kRead && grant.path == top) {
    return {true, false,
            absl::StrCat("read-only outside the workspace. To change the whole "
                         "repository, use: --workspace ",
                         PathForUser(top))};
  }
  if (grant.kind == PathGrant::Kind::kRead) {
    return {
        true, false,
        absl::StrCat("read-only by ", grant.why,
                     HowToAllow("write", files.GrantToWrite(path), workspace))};
  }
  if (!covered.protect.empty()) {
    return {true, false, absl::StrCat("protected by ", covered.protect)};
  }
  return {true, true, absl::StrCat("writable by ", grant.why)};
}

}  // namespace

NameClass FileAccess::Classify(const std::string& real_path) const {
  const Settings& settings = *state_->settings;
  NameClass all;

  bool searched = false;
  // There the sandbox covers git's own settings, and none of the default names.
  bool in_dot_git = false;
  for (const absl::string_view name :
       absl::StrSplit(real_path, '/', absl::SkipEmpty())) {
    const absl::string_view path(real_path.data(),
                                 name.data() + name.size() - real_path.data());
    const absl::string_view folder = DirName(path);
    const NameClass one = settings.names.OfEntry(
        folder, name,
        searched && !in_dot_git && !IsWithin(settings.workspace, path));
    if (!one.hidden.empty() &&
        !(one.hidden_by_default &&
          IsSpared(std::string(path), settings.projects))) {
      all.hidden = one.hidden;
      all.hidden_by_default = one.hidden_by_default;
      all.hidden_as_unknown = one.hidden_as_unknown;
      break;
    }
    if (all.protect.empty()) all.protect = one.protect;
    if (all.protect.empty() && searched) {
      const auto why = settings.names.ProtectionOfGitEntry(folder, name);
      if (!why.empty() && IsGitsOwnEntry(std::string(folder), name)) {
        all.protect = why;
      }
    }
    if (IsSkippedFolder(name) || path == settings.home) searched = false;
    if (std::ranges::count(settings.projects, path) != 0) searched = true;
    if (absl::EqualsIgnoreCase(name, ".git")) in_dot_git = true;
    if (path == settings.workspace) in_dot_git = false;
  }
  return all;
}

// A default is lifted by its own name, and a grant of a missing path is
// skipped. Outside the workspace, a folder above that path could be far too
// much.
std::string FileAccess::GrantToWrite(std::string real_path) const {
  const auto is_covered = [&](const std::string& path) {
    const NameClass name = Classify(path);
    return !name.protect.empty() || !name.hidden.empty();
  };
  const bool covered = is_covered(real_path);
  for (std::string folder(DirName(real_path));
       folder != "/" && IsWithin(folder, workspace());
       folder = std::string(DirName(folder))) {
    if (covered ? !is_covered(folder) : StatNoFollow(real_path).ok()) {
      break;
    }
    real_path = folder;
  }
  return real_path;
}

v1::PathAccess FileAccess::Explain(const std::string& path) const {
  const FileView::Resolved resolved = state_->view.Resolve(path);
  PathAnswer answer;
  if (absl::StrContains(path, '\0')) {
    answer.explanation = "a path cannot hold a NUL byte";
  } else if (resolved.too_many_links) {
    answer.explanation = "its symlinks form a loop";
  } else if (!resolved.problem.empty()) {
    answer.explanation = resolved.problem;
  } else if (resolved.place.area == FileView::Area::kGrant) {
    answer = ExplainInGrant(resolved, Classify(resolved.path), *this);
  } else if (!platform().has_mounts) {
    answer = ExplainNotGranted(resolved.path, workspace());
  } else {
    answer = ExplainOutsideGrants(state_->view, resolved, workspace(), home());
  }
  v1::PathAccess access;
  access.set_path(ToValidUtf8(resolved.path));
  access.set_readable(answer.readable);
  access.set_writable(answer.writable);
  access.set_explanation(ToValidUtf8(answer.explanation));
  return access;
}

v1::PathAccess FileAccess::ExplainWithoutMounts(const std::string& path) const {
  v1::PathAccess access = Explain(path);
  const FileView::Resolved resolved = state_->view.Resolve(path);
  const FileView::Area area = resolved.place.area;
  PathAnswer answer;
  if (area == FileView::Area::kGrant && resolved.place.grant->needs_masks) {
    answer.explanation =
        "only the FULL level shows the repository around the workspace";
  } else if (area == FileView::Area::kGrant) {
    const NameClass covered = Classify(resolved.path);
    if (covered.hidden.empty() && covered.protect.empty()) return access;
    answer = ExplainInGrant(resolved, {}, *this);
    answer.explanation =
        absl::StrCat("only at the FULL level is it ",
                     access.explanation().substr(
                         0, access.explanation().find(". To allow")));
  } else if (area == FileView::Area::kTmp || area == FileView::Area::kHome ||
             area == FileView::Area::kSealed ||
             area == FileView::Area::kCache) {
    answer.explanation =
        "at this level the private folders are elsewhere; use $TMPDIR and "
        "$HOME";
  } else {
    return access;
  }
  access.set_readable(answer.readable);
  access.set_writable(answer.writable);
  access.set_explanation(answer.explanation);
  return access;
}

}  // namespace bailiff
