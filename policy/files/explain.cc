// Says what commands can do with one path, and why.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"
#include "policy/files/name_rules.h"
#include "policy/files/path_judge.h"

namespace bailiff {
namespace {

constexpr absl::string_view kWritableDevices[] = {
    "/dev/null",  "/dev/zero",   "/dev/full",   "/dev/random",  "/dev/urandom",
    "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty",     "/dev/ptmx",
    "/dev/fd",    "/dev/pts",    "/dev/shm",    "/proc/self/fd"};

v1::PathAccess Answer(bool readable, bool writable, absl::string_view why) {
  v1::PathAccess access;
  access.set_readable(readable);
  access.set_writable(writable);
  access.set_explanation(ToValidUtf8(why));
  return access;
}

}  // namespace

v1::PathAccess PathJudge::ExplainOutsideGrants(
    const FileView::Resolved& resolved) const {
  const FileView& view = files_.view();
  const bool mounts = files_.platform().has_mounts;
  const std::string& path = resolved.path;
  const auto holds = [&](absl::string_view at) { return IsWithin(path, at); };
  if (mounts && std::ranges::any_of(kWritableDevices, holds)) {
    return Answer(true, true, "one of the sandbox's own devices");
  }
  const char* lasting = resolved.place.grant != nullptr
                            ? "lasts from run to run"
                            : "starts empty";
  switch (resolved.place.area) {
    case FileView::Area::kTmp:
      return Answer(true, true,
                    absl::StrCat("in the private ", holds("/tmp") ? "" : "/var",
                                 "/tmp, which is not the host's"));
    case FileView::Area::kSealed:
      return Answer(
          true, false,
          absl::StrCat("settings of the private home, which later commands "
                       "would obey",
                       HowToAllow("write", path)));
    case FileView::Area::kCache:
      return Answer(true, true,
                    "among your downloads; writes go to the private home");
    case FileView::Area::kProc:
      return Answer(true, false, "in the sandbox's own /proc");
    case FileView::Area::kHome:
      // What the user means is the host's file, if there is one.
      if (path != files_.home() && !view.IsPassage(path) &&
          StatNoFollow(path).ok()) {
        return Answer(
            false, true,
            absl::StrCat("the host's file is out of reach; writes go to "
                         "the private home, which ",
                         lasting, HowToAllow("read", path)));
      }
      return Answer(true, true,
                    absl::StrCat("in the private home, which ", lasting,
                                 " and is not the host's"));
    default:
      break;
  }
  if (mounts && (view.IsPassage(path) || path == "/dev")) {
    return Answer(true, false,
                  "a folder that shows only what is granted beneath it");
  }
  return Answer(
      false, false,
      "outside everything that the policy grants" + HowToAllow("read", path));
}

v1::PathAccess PathJudge::ExplainInGrant(
    const FileView::Resolved& resolved) const {
  const std::string& path = resolved.path;
  const PathGrant& grant = *resolved.place.grant;
  const NameClass name = Classify(path);
  if (const std::string why = WhyHidden(path, name); !why.empty()) {
    return Answer(false, false, why);
  }
  const bool socket = grant.kind == PathGrant::Kind::kSocket;
  const std::string why =
      socket ? found_->WhyCovered(path) : WhyUnchangeable(path, name, grant);
  if (!why.empty()) {
    const bool judged =
        name.protected_by_default && grant.kind == PathGrant::Kind::kWrite;
    return Answer(
        true, false,
        judged ? why + "; only a change that does no harm passes" : why);
  }
  return Answer(
      true, true,
      (socket ? "a socket, granted by " : "writable by ") + grant.why);
}

v1::PathAccess PathJudge::Explain(const std::string& path) const {
  const FileView::Resolved resolved = files_.view().Resolve(path);
  v1::PathAccess access;
  if (absl::StrContains(path, '\0')) {
    access = Answer(false, false, "a path cannot hold a NUL byte");
  } else if (resolved.too_many_links) {
    access = Answer(false, false, "its symlinks form a loop");
  } else if (!resolved.problem.empty()) {
    access = Answer(false, false, resolved.problem);
  } else if (resolved.place.area == FileView::Area::kGrant) {
    access = ExplainInGrant(resolved);
  } else {
    access = ExplainOutsideGrants(resolved);
  }
  access.set_path(ToValidUtf8(resolved.path));
  return access;
}

v1::PathAccess FileAccess::Explain(const std::string& path) const {
  return PathJudge(*this).Explain(path);
}

v1::PathAccess FileAccess::ExplainWithoutMounts(const std::string& path,
                                                bool brokered) const {
  const v1::PathAccess full = Explain(path);
  const FileView::Resolved resolved = view().Resolve(path);
  const auto [area, grant] = resolved.place;
  v1::PathAccess access = full;
  if (area == FileView::Area::kGrant && grant->needs_masks) {
    access =
        Answer(false, false,
               "only the FULL level shows the repository around the workspace");
  } else if (area == FileView::Area::kGrant && !brokered &&
             Classify(resolved.path).any()) {
    const std::string& why = full.explanation();
    access = Answer(true, grant->kind != PathGrant::Kind::kRead,
                    "only at the FULL level is it " +
                        why.substr(0, why.find(". To allow")));
  } else if (area == FileView::Area::kTmp || area == FileView::Area::kHome ||
             area == FileView::Area::kSealed ||
             area == FileView::Area::kCache) {
    access = Answer(false, false,
                    "at this level the private folders are elsewhere; use "
                    "$TMPDIR and $HOME");
  }
  access.set_path(full.path());
  return access;
}

}  // namespace bailiff
