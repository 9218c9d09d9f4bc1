#include "runner/workspace/search/search_scope.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/path.h"
#include "policy/files/wish.h"

namespace bailiff::workspace {
namespace {

// Folders of a git folder that hold only data, and may hold much.
constexpr absl::string_view kGitDataFolders[] = {
    "objects", "refs", "logs", "info", "branches", "lfs", "rr-cache", "annex"};

constexpr std::pair<absl::string_view, GitRole> kGitRoles[] = {
    {"commondir", GitRole::kCommonDir},
    {"config", GitRole::kConfig},
    {"config.worktree", GitRole::kConfig},
    {"hooks", GitRole::kHooks},
    {"index", GitRole::kIndex},
    {"rebase-merge", GitRole::kRebase},
    {"sequencer", GitRole::kRebase}};

bool IsDotGit(absl::string_view name) {
  return absl::EqualsIgnoreCase(name, ".git");
}

GitRole RoleOf(const SearchPlan::Place& folder, absl::string_view name,
               FileType type) {
  if (folder.scope.project && IsDotGit(name)) return GitRole::kDotGit;
  if (folder.scope.project && name == ".npmrc") return GitRole::kNpmrc;
  if (!folder.git_folder) return GitRole::kNone;
  for (const auto& [known, role] : kGitRoles) {
    if (absl::EqualsIgnoreCase(name, known) &&
        (type != FileType::kDirectory || role == GitRole::kHooks ||
         role == GitRole::kRebase)) {
      return role;
    }
  }
  return GitRole::kNone;
}

bool IsGitData(const SearchPlan::Place& parent, const std::string& path) {
  const absl::string_view name = BaseName(path);
  if (parent.scope.objects) {
    return name.size() == 2 && std::ranges::all_of(name, absl::ascii_isxdigit);
  }
  if (!parent.git_folder || !parent.scope.in_dot_git ||
      std::ranges::count(kGitDataFolders, name) == 0) {
    return false;
  }
  // The submodule "vendor/logs" is not data, whatever "vendor" is made to seem.
  return IsDotGit(BaseName(parent.path)) ||
         !StatNoFollow(JoinPath(path, "config")).ok();
}

}  // namespace

SearchPlan::SearchPlan(const FileAccess& files)
    : files_(files), roots_(files.projects()) {
  // A home inside the workspace is covered, so the search does not enter it.
  const bool home_in_project = files.home() != files.workspace() &&
                               IsWithinAny(files.home(), files.projects());
  for (const PathGrant& grant : files.widest_grants()) {
    const bool reached =
        IsWithinAny(grant.path, files.projects()) &&
        !(home_in_project && IsWithin(grant.path, files.home()));
    if (grant.directory && grant.path == grant.source && !reached) {
      roots_.push_back(grant.path);
    }
  }
}

bool SearchPlan::IsRoot(absl::string_view path) const {
  return std::ranges::count(roots_, path) != 0;
}

std::optional<SearchScope> SearchPlan::ScopeOfRoot(
    const std::string& root) const {
  if (root == files_.workspace()) return SearchScope{.project = true};
  if (std::ranges::count(files_.projects(), root) != 0) {
    // A bare repository may hold its worktrees.
    const bool dot_git = absl::StrContains(root + "/", "/.git/");
    return SearchScope{.project = !dot_git, .in_dot_git = dot_git};
  }
  if (files_.names().LeadsInto(root) || above_references_.contains(root)) {
    return SearchScope{};
  }
  return std::nullopt;
}

void SearchPlan::SetReferences(References references) {
  references_ = std::move(references);
  above_references_.clear();
  const auto add_parents = [&](absl::string_view path) {
    do {
      path = DirName(path);
    } while (above_references_.emplace(path).second);
  };
  for (const auto& [path, target] : references_.targets) add_parents(path);
  for (const std::string& path : references_.submodules) add_parents(path);
}

bool SearchPlan::TouchesReference(absl::string_view path) const {
  return above_references_.contains(path) ||
         references_.targets.contains(path) ||
         references_.submodules.contains(path);
}

Interest SearchPlan::InterestIn(const Place& folder, absl::string_view name,
                                FileType type) const {
  const NameRules& names = files_.names();
  Interest interest{
      .by_name = names.OfEntry(folder.path, name, folder.scope.project),
      .role = RoleOf(folder, name, type)};
  const bool git_folder =
      interest.role == GitRole::kDotGit && type == FileType::kDirectory;
  if (interest.role != GitRole::kNone && !git_folder &&
      interest.by_name.protect.empty()) {
    interest.by_name.protect = names.ProtectionOfGitEntry(folder.path, name);
    interest.by_name.protected_by_default = true;
  }
  if (!above_references_.empty() && above_references_.contains(folder.path)) {
    const auto target = references_.targets.find(JoinPath(folder.path, name));
    if (target != references_.targets.end())
      interest.by_reference = target->second;
  }
  return interest;
}

std::optional<SearchScope> SearchPlan::ScopeOfChild(
    const Place& parent, const std::string& path,
    const Interest& interest) const {
  if (path == files_.home() || interest.by_name.hidden_as_unknown)
    return std::nullopt;
  const absl::string_view name = BaseName(path);
  SearchScope scope = parent.scope;
  scope.objects = parent.git_folder && scope.project && name == "objects";
  // A folder named ".env" may prove to be a Python environment.
  scope.hidden |= interest.hidden() && !interest.hidden_only_by_default();
  if (HoldsAgentsWorktrees(parent.path, name) &&
      files_.Classify(JoinPath(path, "any")).protect.empty()) {
    scope.protect = false;
  }
  scope.protect |= interest.protect();
  if (interest.role == GitRole::kDotGit) {
    scope.project = false;
    scope.in_dot_git = true;
  }
  const bool skipped =
      (scope.project && IsSkippedFolder(name)) || IsGitData(parent, path);
  if (skipped) scope.project = scope.in_dot_git = false;
  if (references_.submodules.contains(path)) scope.project = true;
  // What is in a covered folder may be linked from outside it.
  const bool covered = (scope.hidden || scope.protect) && !skipped;
  if (scope.project || scope.in_dot_git || covered ||
      above_references_.contains(path) || files_.names().LeadsInto(path)) {
    return scope;
  }
  return std::nullopt;
}

}  // namespace bailiff::workspace
