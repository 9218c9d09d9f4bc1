#include "runner/workspace/changes/regrouping.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/file_view.h"
#include "policy/files/git/user_commits.h"
#include "runner/workspace/changes/publish.h"
#include "runner/workspace/search/search_tree.h"

namespace bailiff::workspace {
namespace {

constexpr size_t kMostArrivals = 10'000;

bool NamesFilesAbove(const Content& config) {
  return std::ranges::any_of(
      ParseGitConfig(config.bytes).settings, [](const GitSetting& one) {
        return (one.Is("core", "hookspath") || one.name == "path") &&
               !one.value.value_or("/").starts_with('/') &&
               !one.value->starts_with('~') &&
               (one.name == "path" || absl::StrContains(*one.value, ".."));
      });
}

}  // namespace

std::string Regrouping::NowAt(const std::string& path) const {
  return IsWithin(path, to_) ? from_ + path.substr(to_.size()) : path;
}

PathRole Regrouping::FutureRole(const std::string& path) const {
  if (to_is_private_) return {};
  PathRole role = RoleOf(means_.files, means_.found, path,
                         {[&](const std::string& at) {
                            return at == new_git_folder_ || HasHead(NowAt(at));
                          },
                          [&](const std::string& at) {
                            return means_.rules.IsShownAt(NowAt(at));
                          }});
  if (!new_reference_.empty() && role.role < Role::kSettings) {
    role.role = Role::kSettings;
    role.top = new_reference_;
    role.name.protect = "the default for what protected files lead to";
    role.name.protected_by_default = true;
  }
  return role;
}

Regrouping::Verdict Regrouping::OfMove(const std::string& from,
                                       bool from_is_private,
                                       const std::string& to,
                                       bool to_is_private) {
  from_ = from;
  to_ = to;
  from_is_private_ = from_is_private;
  to_is_private_ = to_is_private;
  const FileView& view = means_.files.view();
  if (!from_is_private &&
      (view.IsPassage(from) || from == means_.files.home() ||
       view.PlaceOf(from).grant != view.PlaceOf(DirName(from)).grant)) {
    return Obstacle{
        from, {}, "it is or holds the top of what the policy grants"};
  }
  if (const auto* inside = means_.found.ReferenceBeneath(from, false)) {
    return Obstacle{inside->first, means_.rules.RoleAt(inside->first),
                    absl::StrCat("it is covered by ", inside->second.why,
                                 ", and would not be at its new place")};
  }
  return Visit(to, FileType::kDirectory);
}

Regrouping::Verdict Regrouping::OfNewGitFolder(const std::string& folder) {
  from_ = to_ = new_git_folder_ = folder;
  new_reference_.clear();
  for (const char* name : kObeyedInGitFolder) {
    const std::string path = JoinPath(folder, name);
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    if (absl::IsNotFound(info.status())) continue;
    if (Verdict obstacle = Visit(path, info.value_or(FileInfo()).type))
      return obstacle;
  }
  return std::nullopt;
}

Regrouping::Verdict Regrouping::OfNewReference(const std::string& target) {
  const FileView::Place place = means_.files.view().PlaceOf(target);
  const absl::StatusOr<FileInfo> info = StatNoFollow(target);
  if (place.area != FileView::Area::kGrant ||
      place.grant->kind != PathGrant::Kind::kWrite ||
      IsWithin(means_.files.workspace(), target) ||
      absl::IsNotFound(info.status())) {
    return std::nullopt;
  }
  from_ = to_ = new_reference_ = target;
  new_git_folder_.clear();
  return Visit(target, info.value_or(FileInfo()).type);
}

Regrouping::Verdict Regrouping::VisitEntries(const std::string& folder) {
  const auto listing = folder.size() > kLongestSearchedPath
                           ? absl::OutOfRangeError("")
                           : fs::ListFolder(NowAt(folder));
  if (!listing.ok()) {
    return Obstacle{
        NowAt(folder),
        {},
        "it is shut or lies too deep, so what it holds cannot be judged"};
  }
  for (const fs::ListedEntry& entry : listing->entries) {
    if (Verdict obstacle = Visit(JoinPath(folder, entry.name), entry.type)) {
      return obstacle;
    }
  }
  return std::nullopt;
}

Regrouping::Verdict Regrouping::Visit(const std::string& path, FileType type) {
  const std::string now_at = NowAt(path);
  const bool folder = type == FileType::kDirectory;
  if (type == FileType::kSymlink && from_ != to_) {
    if (const auto* beyond = means_.found.ReferenceBeneath(path, true)) {
      return Obstacle{path, means_.rules.RoleAt(beyond->first),
                      "a symlink there would lead your tools elsewhere"};
    }
    const std::string text = ReadLink(now_at).value_or("/");
    if (means_.rules.LeadsOutOfGitFolder(path, FutureRole(path), text) &&
        !means_.rules.LeadsOutOfGitFolder(now_at, {}, text)) {
      return Obstacle{path, {}, "a symlink there would lead git elsewhere"};
    }
  }
  if (new_reference_.empty() && !means_.watched.FoundIn(path) &&
      !means_.watched.FoundIn(now_at)) {
    return folder ? VisitEntries(path) : std::nullopt;
  }
  const PathRole was =
      from_is_private_ ? PathRole() : means_.rules.RoleAt(now_at);
  const PathRole will_be = FutureRole(path);
  if (was.hidden()) {
    // A link would lead elsewhere, and so no longer hide its end.
    const bool stays =
        from_ == to_ ||
        (will_be.top == path && path != to_ &&
         will_be.name.hidden == was.name.hidden && type != FileType::kSymlink);
    if (stays) return std::nullopt;
    return Obstacle{now_at, was,
                    absl::StrCat("it is hidden by ", was.name.hidden,
                                 ", and would not be at its new place")};
  }
  if (will_be.hidden() && !will_be.name.hidden_by_default) {
    return Obstacle{path, will_be, means_.rules.OfAnyChange(will_be).why};
  }
  const bool fixed = was.role == Role::kFixed || will_be.role == Role::kFixed;
  if (folder && !fixed) return VisitEntries(path);
  if (Verdict obstacle = OfEntry(path, was, will_be)) return obstacle;
  return folder ? VisitEntries(path) : std::nullopt;
}

Regrouping::Verdict Regrouping::OfEntry(const std::string& path,
                                        const PathRole& was,
                                        const PathRole& will_be) {
  const ChangeRules& rules = means_.rules;
  const std::string now_at = NowAt(path);
  const bool in_place = from_ == to_;
  // A role that comes from above the folder is another one at another place.
  // So is a role in the workspace's own repository, which the user's git would
  // no longer find.
  const bool keeps_role =
      in_place ? was.role >= will_be.role
               : was.role == will_be.role &&
                     (was.role <= Role::kHead ||
                      (was.top != from_ && IsWithin(was.top, from_) &&
                       NowAt(will_be.top) == was.top &&
                       !(was.is_gits() && rules.IsWorkspacesOwn(was))));
  const bool tokens = !from_is_private_ && rules.MayHoldTokens(now_at, was);
  if (keeps_role &&
      (in_place || (was.role <= Role::kSteps && !was.shown && !tokens))) {
    return std::nullopt;
  }
  const absl::StatusOr<std::optional<Content>> read = ReadContent(now_at);
  if (!read.ok() || !*read) {
    const bool plain = keeps_role && !was.shown &&
                       was.role == Role::kOrdinary && !to_is_private_ &&
                       rules.MayHoldTokens(path, will_be);
    if (plain) return std::nullopt;
    return Obstacle{now_at, was, "it cannot be read, and so cannot be judged"};
  }
  const Content& content = **read;
  if (tokens && !in_place && rules.WithoutTokens(now_at, was, content) &&
      (to_is_private_ || !rules.WithoutTokens(path, will_be, content))) {
    return Obstacle{now_at, was, "it holds a token of yours"};
  }
  // The user may put a secret in it at any moment.
  if (was.shown && !in_place && !will_be.shown && !will_be.hidden()) {
    return Obstacle{now_at, was, "it would not be hidden at its new place",
                    true};
  }
  if (was.shown || rules.IsCommandsOwn(now_at, content)) {
    moved_.emplace_back(path, content.Digest());
  }
  if (keeps_role) return OfKeptRole(path, will_be, content);
  if (const ChangeRuling leaving = rules.OfRemoval(now_at, was, content);
      !leaving.done() && !in_place && (was.role > Role::kHead)) {
    return Obstacle{now_at, was, leaving.why};
  }
  if (will_be.role <= Role::kHead) return std::nullopt;
  const ChangeRuling arriving =
      rules.OfContent(path, will_be, std::nullopt, content);
  if (!arriving.done()) return Obstacle{path, will_be, arriving.why, true};
  if (!content.regular() || arrivals_.size() == kMostArrivals) {
    return Obstacle{path, will_be, "it can only be judged by itself", true};
  }
  arrivals_.push_back({now_at, path, will_be, content});
  return std::nullopt;
}

// What these name is relative to their place.
Regrouping::Verdict Regrouping::OfKeptRole(const std::string& path,
                                           const PathRole& role,
                                           const Content& content) {
  const bool leads_down = path != role.top && !IsAbsolute(content.bytes) &&
                          !absl::StrContains(content.bytes, "..");
  bool sound = content.type != FileType::kSymlink || role.role <= Role::kHead ||
               leads_down;
  if (role.role == Role::kConfig) sound &= !NamesFilesAbove(content);
  if (role.role == Role::kPointer || role.role == Role::kCommonDir) {
    const std::string was = ChangeRules::TargetOfPointer(NowAt(path), content);
    const std::string target = ChangeRules::TargetOfPointer(path, content);
    const bool leads_nowhere = !means_.files.InWritableArea(target) &&
                               !IsWithin(target, means_.files.state_folder()) &&
                               absl::IsNotFound(StatNoFollow(target).status());
    // `git mv` moves a submodule first, and mends its pointer afterwards.
    const bool leads_to_nothing_yet =
        role.role == Role::kPointer && !StatNoFollow(NowAt(target)).ok() &&
        FutureRole(JoinPath(target, "HEAD")).role == Role::kHead &&
        FutureRole(target).searched;
    sound &= !target.empty() && role.searched &&
             (NowAt(target) == was || leads_nowhere || leads_to_nothing_yet);
  }
  if (sound) return std::nullopt;
  return Obstacle{NowAt(path), role,
                  "from its new place it would lead elsewhere"};
}

absl::Status Regrouping::Prepare() {
  Records& records = means_.records;
  for (const auto& [path, digest] : moved_) {
    records.ledger().Remember(Ledger::Note::kMade, path, digest);
  }
  for (const auto& [now_at, path, role, content] : arrivals_) {
    if (role.role == Role::kBranch) {
      RETURN_IF_ERROR(records.LogTips(
          NowAt(role.git_folder), kCommandsTip,
          ParseGitRefs(RelativeTo(path, role.git_folder), content.bytes)));
    } else if (role.role <= Role::kConfig) {
      records.ledger().Remember(Ledger::Note::kMade, path, content.Digest());
    }
    RETURN_IF_ERROR(Publish(now_at, content, fs::Overwrite::kYes));
  }
  records.SaveLedger();
  return absl::OkStatus();
}

}  // namespace bailiff::workspace
