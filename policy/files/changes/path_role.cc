#include "policy/files/changes/path_role.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/files/git/git_refs.h"
#include "policy/files/git/git_repository.h"
#include "policy/files/git/git_steps.h"

namespace bailiff {
namespace {

constexpr std::pair<absl::string_view, Role> kGitFiles[] = {
    {"config", Role::kConfig},
    {"config.worktree", Role::kConfig},
    {"config.lock", Role::kConfigLock},
    {"config.worktree.lock", Role::kConfigLock},
    {"commondir", Role::kCommonDir},
    {"packed-refs", Role::kBranch}};

// For a path from a git folder.
Role RoleInGitFolder(absl::string_view inside) {
  // The last two are git's old ways to say where a remote is.
  if (HasWord("hooks branches remotes",
              absl::AsciiStrToLower(inside.substr(0, inside.find('/'))))) {
    return Role::kHook;
  }
  if (IsBranchName(inside)) return Role::kBranch;
  for (const auto& [name, role] : kGitFiles) {
    if (absl::EqualsIgnoreCase(inside, name)) return role;
  }
  for (const absl::string_view file : kGitStepFiles) {
    if (absl::EqualsIgnoreCase(inside, file) ||
        absl::EqualsIgnoreCase(inside, DirName(file))) {
      return Role::kSteps;
    }
  }
  return Role::kOrdinary;
}

bool IsDotGitFolder(absl::string_view folder) {
  return absl::EqualsIgnoreCase(BaseName(folder), ".git");
}

// Goes down one path, a name at a time.
class RoleFinder {
 public:
  RoleFinder(const FileAccess& files, const FoundCovers& found,
             const std::string& path, const RoleFacts& facts)
      : files_(files), found_(found), path_(path), facts_(facts) {}

  PathRole Find() && {
    for (const absl::string_view name :
         absl::StrSplit(path_, '/', absl::SkipEmpty())) {
      const absl::string_view at(path_.data(),
                                 name.data() + name.size() - path_.data());
      if (!AddName(at)) break;
      if (in_project_ && !in_git_data_ && !IsWithin(files_.workspace(), at)) {
        AddGitRole(at);
      }
      if (in_git_data_ && WouldMakeRepository(at)) {
        Raise(Role::kFixed, at, kGitFolderReason);
      }
      if (!AddReference(at)) break;
      Enter(at);
    }
    if (all_.role == Role::kSettings &&
        IsAgentsSettingsFile(RelativeTo(path_, files_.workspace()))) {
      all_.role = Role::kAgentSettings;
    }
    return std::move(all_);
  }

 private:
  void Raise(Role role, absl::string_view at, absl::string_view why) {
    if (role <= all_.role) return;
    all_.role = role;
    all_.top = std::string(at);
    all_.name.protect = why;
    all_.name.protected_by_default = role != Role::kFixed && !why.empty();
  }

  void Hide(absl::string_view at, const NameClass& name) {
    all_.top = std::string(at);
    all_.name.hidden = name.hidden;
    all_.name.hidden_by_default = name.hidden_by_default;
    all_.name.hidden_as_unknown = name.hidden_as_unknown;
  }

  // These two return false once the path is known to be hidden.
  bool AddName(absl::string_view at) {
    const absl::string_view folder = DirName(at);
    const NameClass one = files_.names().OfEntry(
        folder, BaseName(at),
        all_.searched && !in_dot_git_ && !IsWithin(files_.workspace(), at));
    if (!one.hidden.empty()) {
      if (!one.hidden_by_default || !facts_.is_shown(std::string(at))) {
        Hide(at, one);
        return false;
      }
      all_.shown = at == path_;
    }
    if (at != path_ && all_.role == Role::kSettings && all_.top == folder &&
        HoldsAgentsWorktrees(folder, BaseName(at))) {
      all_ = {.searched = all_.searched};
    }
    if (!one.protect.empty()) {
      Raise(one.protected_by_default ? Role::kSettings : Role::kFixed, at,
            one.protect);
    }
    return true;
  }

  bool AddReference(absl::string_view at) {
    using Cause = FoundCovers::Cover::Cause;
    for (const FoundCovers::Covers* covers : {&found_.covers, &found_.absent}) {
      const auto entry = covers->find(at);
      if (entry == covers->end() || !entry->second.by_reference()) continue;
      const auto& [hide, why, cause] = entry->second;
      const bool by_default = cause == Cause::kDefaultReference;
      if (hide) {
        Hide(at, {.hidden = why, .hidden_by_default = by_default});
        return false;
      }
      if (why == kGitFolderReason && found_.git_folders.contains(DirName(at))) {
        continue;
      }
      Raise(!by_default || why == kGitFolderReason ? Role::kFixed
            : found_.configs.contains(at)          ? Role::kConfig
                                                   : Role::kSettings,
            at, why);
    }
    return true;
  }

  void AddGitRole(absl::string_view at) {
    const absl::string_view name = BaseName(at);
    Role role = RoleInGitFolder(
        absl::string_view(path_).substr(at.size() - name.size()));
    const std::string folder(DirName(at));
    if (at == path_ && IsDotGitFolder(at)) {
      role = Role::kPointer;
    } else if (at == path_ && absl::EqualsIgnoreCase(name, "HEAD")) {
      role = Role::kHead;
    } else if (role == Role::kOrdinary ||
               !(IsDotGitFolder(folder) ||
                 found_.git_folders.contains(folder) ||
                 facts_.has_head(folder))) {
      return;
    }
    if (role <= all_.role ||
        files_.names().IsOpenedToWrite(absl::StripSuffix(at, ".lock"))) {
      return;
    }
    Raise(role, at,
          role == Role::kHead     ? ""
          : role == Role::kBranch ? "the default for git's branches"
          : role == Role::kSteps  ? "the default for git's unfinished rebases"
                                  : kGitFolderReason);
    all_.git_folder = folder;
  }

  // No name has a role among git's branches and logs, so none may be there.
  bool WouldMakeRepository(absl::string_view at) const {
    const std::string folder(DirName(at));
    const std::string name = absl::AsciiStrToLower(BaseName(at));
    if (HasWord("objects commondir", name)) return facts_.has_head(folder);
    return name == "head" && (StatNoFollow(JoinPath(folder, "objects")).ok() ||
                              StatNoFollow(JoinPath(folder, "commondir")).ok());
  }

  void Enter(absl::string_view at) {
    if (at == path_) return;
    const absl::string_view name = BaseName(at);
    // These hold files named HEAD, and branches of any name.
    if ((name == "refs" || name == "logs") && IsDotGitFolder(DirName(at))) {
      in_git_data_ = true;
    }
    if (IsSkippedFolder(name)) all_.searched = false;
    if (at == files_.home()) all_.searched = in_project_ = false;
    if (std::ranges::count(files_.projects(), at) != 0) {
      all_.searched = in_project_ = true;
    }
    // A ".git" link may lead to a folder that the policy grants by itself.
    if (found_.git_folders.contains(at)) in_project_ = true;
    if (IsDotGitFolder(at)) in_dot_git_ = true;
    if (at == files_.workspace()) in_dot_git_ = in_git_data_ = false;
  }

  const FileAccess& files_;
  const FoundCovers& found_;
  const std::string& path_;
  const RoleFacts& facts_;
  PathRole all_;
  bool in_project_ = false;
  // There git's own names count, and none of the other defaults.
  bool in_dot_git_ = false;
  bool in_git_data_ = false;
};

}  // namespace

PathRole RoleOf(const FileAccess& files, const FoundCovers& found,
                const std::string& path, const RoleFacts& facts) {
  return RoleFinder(files, found, path, facts).Find();
}

bool HasHead(const std::string& folder) {
  const absl::StatusOr<FileInfo> head = StatNoFollow(JoinPath(folder, "HEAD"));
  if (!head.ok()) return !absl::IsNotFound(head.status());
  return head->type == FileType::kRegular || head->type == FileType::kSymlink;
}

bool IsShown(const FileAccess& files, const Ledger& ledger,
             const std::string& path, const Content& content) {
  if (content.type == FileType::kDirectory && IsSparedFolder(path)) return true;
  return ledger.Recall(Ledger::Note::kMade, path) == content.Digest() ||
         (content.regular() &&
          IsAsGitRecords(path, content.bytes, files.projects()));
}

std::string LastNameFragment(absl::string_view name) {
  return absl::StrCat("/", name, absl::string_view("/\0", 2));
}

std::vector<std::string> FragmentsOfGit() {
  const auto last = LastNameFragment;
  std::vector<std::string> fragments = {
      "/hooks/",     "/branches/",  "/remotes/",  "/refs/heads/",
      "/.git/refs/", "/.git/logs/", last(".git"), last("HEAD")};
  for (const auto& [name, role] : kGitFiles) fragments.push_back(last(name));
  for (const absl::string_view file : kGitStepFiles) {
    fragments.insert(fragments.end(), {last(file), last(DirName(file))});
  }
  return fragments;
}

}  // namespace bailiff
