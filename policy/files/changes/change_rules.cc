#include "policy/files/changes/change_rules.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/files/changes/tokens.h"
#include "policy/files/file_view.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_steps.h"
#include "policy/files/git/user_commits.h"
#include "policy/files/wish.h"

namespace bailiff {
namespace {

using ChangeVerdict = ChangeRuling::Verdict;

constexpr size_t kMostKeysNamed = 8;

ChangeRuling Refused(std::string why) {
  return {ChangeVerdict::kRefused, std::move(why)};
}

std::string ProtectedBy(const PathRole& role) {
  return absl::StrCat("it is protected by ", role.name.protect);
}

bool IsInDotGit(absl::string_view relative) {
  return absl::StrContains(absl::AsciiStrToLower(absl::StrCat("/", relative)),
                           "/.git/");
}

bool IsSample(const std::string& path, const PathRole& role) {
  return role.role == Role::kHook && absl::EndsWith(path, ".sample") &&
         DirName(path) == role.top && BaseName(role.top) == "hooks";
}

}  // namespace

bool ChangeRules::IsShownAt(const std::string& path) const {
  const absl::StatusOr<std::optional<Content>> content = ReadContent(path);
  return content.ok() &&
         (!content->has_value() || IsShown(files_, ledger_, path, **content));
}

PathRole ChangeRules::RoleAt(const std::string& path) const {
  return RoleOf(files_, found_, path, {HasHead, [&](const std::string& at) {
                                         return IsShownAt(at);
                                       }});
}

ChangeRuling ChangeRules::OfAnyChange(const PathRole& role) const {
  if (role.hidden()) {
    return Refused(absl::StrCat("it is hidden by ", role.name.hidden));
  }
  return role.role == Role::kFixed ? Refused(ProtectedBy(role))
                                   : ChangeRuling();
}

std::string ChangeRules::SubjectOf(const std::string& path,
                                   const Content& content) {
  return absl::StrCat(content.Digest(), content.executable() ? "x" : "-", path);
}

bool ChangeRules::IsCommandsOwn(const std::string& path,
                                const Content& content) const {
  return ledger_.Recall(Ledger::Note::kMade, path) == content.Digest();
}

// A clone of the workspace's repository has none but a command's commits.
bool ChangeRules::IsCommitted(const std::string& path,
                              const Content& content) const {
  const auto nearest = GitRepository::Around(path, files_.projects());
  if (!nearest || !(content.regular() || content.type == FileType::kSymlink)) {
    return false;
  }
  // Git checks out no such path, but a tree can be made to hold one.
  if (IsInDotGit(RelativeTo(path, nearest->work_tree()))) return false;
  const CommittedFile file{RelativeTo(path, nearest->work_tree()),
                           content.bytes, !content.regular(),
                           content.executable()};
  if (IsInUsersCommits(files_.state_folder(), *nearest, file)) return true;
  const auto own = GitRepository::Around(JoinPath(files_.workspace(), ".git"),
                                         files_.projects());
  return own && own->common_folder() != nearest->common_folder() &&
         IsInUsersCommits(files_.state_folder(), *own, file);
}

ConfigChange ChangeRules::ChangeOfConfig(const std::string& path,
                                         const PathRole& role,
                                         const std::optional<Content>& before,
                                         const Content& after) const {
  return {files_,
          path,
          !role.git_folder.empty() &&
              absl::EqualsIgnoreCase(BaseName(path), "config"),
          !before || IsCommandsOwn(path, *before),
          ParseGitConfig(before ? before->bytes : "").settings,
          ParseGitConfig(after.bytes).settings};
}

ChangeRuling ChangeRules::OfConfig(const ConfigChange& change,
                                   const Content& after) const {
  constexpr size_t kLargestConfig = size_t{1} << 20;
  if (after.bytes.size() > kLargestConfig ||
      !ParseGitConfig(after.bytes).complete) {
    return Refused("it is a git config with lines that cannot be checked");
  }
  const std::set<std::string> harmful = change.HarmfulKeys(ledger_);
  if (harmful.empty()) return {};
  std::vector<std::string> named(harmful.begin(), harmful.end());
  named.resize(std::min(named.size(), kMostKeysNamed));
  // A key can hold an address with its login.
  return Refused(absl::StrCat(
      HideTokens(absl::StrJoin(named, ", "), ledger_),
      " could start a program, or send your next fetch or push elsewhere"));
}

std::string ChangeRules::TargetOfPointer(const std::string& path,
                                         const Content& content) {
  const bool dot_git = absl::EqualsIgnoreCase(BaseName(path), ".git");
  const absl::string_view text =
      GitPointerIn(content.bytes, dot_git ? "gitdir: " : "");
  // After a name, ".." would lead anywhere once that name is a symlink.
  absl::string_view names = text;
  while (absl::ConsumePrefix(&names, "../")) {
  }
  if (!content.regular() || text.empty() ||
      absl::StrContains(absl::StrCat(names, "/"), "/../")) {
    return "";
  }
  Trail trail = FollowTrail(text, DirName(path));
  return trail.links.empty() ? std::move(trail.end) : "";
}

// As `git worktree add` and `git submodule` make them: to a git folder that is
// judged too, from a place where the search finds them.
bool ChangeRules::IsSoundPointer(const std::string& path, const PathRole& role,
                                 const Content& content) const {
  const std::string target = TargetOfPointer(path, content);
  const FoundCovers::Entry* over = found_.CoverOver(DirName(path));
  if (target.empty() || !role.searched ||
      (over != nullptr && over->second.hide) ||
      files_.view().PlaceOf(target).area != FileView::Area::kGrant) {
    return false;
  }
  const PathRole there = RoleOf(
      files_, found_, JoinPath(target, "config"),
      {[&](const std::string& at) { return at == target || HasHead(at); },
       [](const std::string&) { return false; }});
  if (!there.searched || there.hidden() ||
      (there.role != Role::kConfig &&
       !files_.names().IsOpenedToWrite(JoinPath(target, "config")))) {
    return false;
  }
  return role.role == Role::kPointer ||
         DirName(DirName(path)) == JoinPath(target, "worktrees");
}

bool ChangeRules::IsWorkspacesOwn(const PathRole& role) const {
  const std::string& top = files_.workspace();
  if (role.git_folder.empty() || role.git_folder == top) return true;
  if (role.role == Role::kPointer) return false;
  const std::optional<Trail> own = GitFolderOf(top);
  return !IsWithin(role.git_folder, top) ||
         (own && (role.git_folder == own->end ||
                  role.git_folder == CommonGitFolder(own->end)));
}

ChangeRuling ChangeRules::OfContent(const std::string& path,
                                    const PathRole& role,
                                    const std::optional<Content>& before,
                                    const Content& after) const {
  if (ChangeRuling any = OfAnyChange(role); !any.done()) return any;
  if (role.role <= Role::kBranch) return {};
  if (before && before->regular() && after.regular() &&
      ((before->mode & ~after.mode & 0400) != 0 ||
       (after.mode & ~before->mode & 0002) != 0)) {
    return Refused(ProtectedBy(role));
  }
  if (before && before->Digest() == after.Digest() &&
      before->executable() == after.executable()) {
    return {};
  }
  const std::string was = before ? before->bytes : "";
  switch (role.role) {
    case Role::kConfigLock:
      return Refused("git would take it for the config");
    case Role::kSteps:
      return after.regular() && path != role.top &&
                     WithoutNewCommands(path, was, after.bytes) == after.bytes
                 ? ChangeRuling()
                 : Refused("it would add commands to an unfinished rebase");
    case Role::kPointer:
    case Role::kCommonDir:
      return IsSoundPointer(path, role, after) &&
                     !(before && IsWorkspacesOwn(role))
                 ? ChangeRuling()
                 : Refused(
                       "it would lead git to settings that nobody has checked");
    case Role::kConfig: {
      ChangeRuling ruling =
          after.regular()
              ? OfConfig(ChangeOfConfig(path, role, before, after), after)
              : Refused(ProtectedBy(role));
      // A project's tests may have repositories among their files.
      const bool fixture = !ruling.done() && after.regular() &&
                           !role.git_folder.empty() && IsCommitted(path, after);
      return fixture ? ChangeRuling() : ruling;
    }
    case Role::kAgentSettings:
      return {
          ChangeVerdict::kHeld,
          "it is an agent's settings file, which may be what turns Bailiff on"};
    default:
      if ((IsSample(path, role) && after.regular()) ||
          ledger_.Recall(Ledger::Note::kHad, SubjectOf(path, after)) ||
          IsCommitted(path, after)) {
        return {};
      }
      return {ChangeVerdict::kHeld, ProtectedBy(role)};
  }
}

ChangeRuling ChangeRules::OfRemoval(const std::string& path,
                                    const PathRole& role,
                                    const Content& content) const {
  if (ChangeRuling any = OfAnyChange(role); !any.done()) return any;
  if (content.type == FileType::kDirectory ||
      content.type == FileType::kSocket) {
    return {};
  }
  if (ServesWorktreeOutOfSight(path)) {
    return Refused("its worktree is out of sight here, and not gone");
  }
  if (role.is_gits() && !IsWorkspacesOwn(role)) return {};
  if (WithoutTokens(path, role, content))
    return Refused("it holds a token of yours");
  if (role.role <= Role::kSteps || IsSample(path, role)) return {};
  if (role.role != Role::kAgentSettings &&
      (IsCommandsOwn(path, content) || IsCommitted(path, content))) {
    return {};
  }
  return Refused(absl::StrCat(
      ProtectedBy(role), role.role == Role::kAgentSettings
                             ? ""
                             : ", and none of your commits has it as it is"));
}

ChangeRuling ChangeRules::OfMode(const std::string& path, const PathRole& role,
                                 const FileInfo& file, uint32_t mode) const {
  constexpr uint32_t kUsable = 0500;
  const uint32_t was = file.permissions & 0777;
  // `chmod -R` passes over every file.
  if (mode == was) return {};
  const bool usable_as_before = (mode & kUsable) == (was & kUsable);
  if (role.hidden() && usable_as_before && (mode & ~was & 0077) == 0) return {};
  if (ChangeRuling any = OfAnyChange(role); !any.done()) return any;
  // Git tries out the executable bit on its config.
  if (role.role <= Role::kConfig || IsSample(path, role)) {
    return (mode & 0400) != 0 || role.role <= Role::kBranch
               ? ChangeRuling()
               : Refused(ProtectedBy(role));
  }
  return usable_as_before && (mode & ~was & 0002) == 0
             ? ChangeRuling()
             : Refused(ProtectedBy(role));
}

bool ChangeRules::ServesWorktreeOutOfSight(const std::string& path) const {
  if (absl::EndsWith(path, ".lock")) return false;
  for (absl::string_view own = path; own.size() > 1; own = DirName(own)) {
    if (BaseName(DirName(own)) != "worktrees") continue;
    const auto pointer = FollowGitPointer(JoinPath(own, "gitdir"));
    if (!pointer || !pointer->info) continue;
    const auto back = FollowGitPointer(pointer->end, "gitdir: ");
    if (back && back->end == own &&
        files_.view().PlaceOf(pointer->end).area != FileView::Area::kGrant) {
      return true;
    }
  }
  return false;
}

bool ChangeRules::LeadsOutOfGitFolder(const std::string& path,
                                      const PathRole& role,
                                      absl::string_view text) const {
  return role.role < Role::kHook &&
         IsInDotGit(RelativeTo(path, files_.workspace())) &&
         (IsAbsolute(text) || absl::StrContains(text, ".."));
}

bool ChangeRules::MayHoldTokens(const std::string& path,
                                const PathRole& role) const {
  return (role.role == Role::kConfig || MayBeSettingsFile(BaseName(path))) &&
         (role.is_gits() || IsWithinAny(path, files_.projects())) &&
         !files_.names().IsOpenedToRead(path);
}

std::optional<std::string> ChangeRules::WithoutTokens(
    const std::string& path, const PathRole& role,
    const Content& content) const {
  if (!content.regular() || !MayHoldTokens(path, role)) return std::nullopt;
  std::string shown = HideTokens(content.bytes, ledger_);
  if (shown == content.bytes ||
      (role.role != Role::kConfig &&
       !IsSettingsFile(BaseName(path), content.bytes)) ||
      IsAsGitRecords(path, content.bytes, files_.projects())) {
    return std::nullopt;
  }
  return shown;
}

}  // namespace bailiff
