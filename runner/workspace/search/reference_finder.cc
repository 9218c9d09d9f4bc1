#include "runner/workspace/search/reference_finder.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/files/changes/content.h"
#include "policy/files/changes/tokens.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/wish.h"

namespace bailiff::workspace {
namespace {

constexpr int kMostConfigFiles = 64;
constexpr char kHooksPathReason[] = "the default for git's core.hooksPath";
constexpr char kIncludeReason[] = "the default for what git's config includes";

}  // namespace

uint64_t IndexWritten(const SearchTree& tree, const GitRepository& repository) {
  const auto index =
      tree.finds().find(JoinPath(repository.git_folder(), "index"));
  return index == tree.finds().end() ? tree.clock() : index->second.written;
}

ReferenceFinder::Result ReferenceFinder::Find(
    const SearchTree& tree, std::vector<std::string> hooks_paths) {
  hooks_paths_ = std::move(hooks_paths);
  old_submodules_ = std::exchange(submodules_, {});
  for (const NameRules::Rule& rule : files_.names().rules()) {
    if (!rule.pattern.literal()) continue;
    NameClass target;
    (rule.hide ? target.hidden : target.protect) = rule.why;
    Add(FollowTrail(rule.pattern.base()), target);
  }
  for (const auto& [path, find] : tree.finds()) {
    if (find.info.type == FileType::kSymlink) {
      AddSymlink(tree, path, find);
      if (find.interest.role == GitRole::kNpmrc) AddLinkedNpmrc(path);
    }
    const std::string folder(DirName(path));
    if (find.interest.role == GitRole::kDotGit) {
      AddWorkTree(tree, folder);
    } else if (find.interest.role == GitRole::kConfig &&
               !result_.configs.contains(path)) {
      AddRepository(folder, folder);
    } else if (find.interest.role == GitRole::kCommonDir) {
      if (const auto common = FollowGitPointer(path)) AddGitFolder(*common);
    }
  }
  // The search knows a link by its inode, once it is led there.
  for (const std::string& path : stray_links_.Find(tree, files_.projects())) {
    result_.references.targets.try_emplace(path);
  }
  return std::exchange(result_, {});
}

void ReferenceFinder::Add(const Trail& trail, const NameClass& target) {
  const auto is_granted = [&](const std::string& path) {
    return std::ranges::any_of(files_.widest_grants(), [&](const auto& grant) {
      return grant.directory && IsWithin(path, grant.path) &&
             (!target.hidden.empty() || grant.kind == PathGrant::Kind::kWrite);
    });
  };
  // Otherwise a command could remove a link, and find the end uncovered later.
  for (const Trail::Link& link : trail.links) {
    if (!is_granted(link.path)) continue;
    NameClass& pinned = result_.references.targets[link.path];
    pinned.protect = target.protect.empty() ? target.hidden : target.protect;
    pinned.protected_by_default = target.protected_by_default;
  }
  if (IsWithin(files_.workspace(), trail.end) || !is_granted(trail.end)) return;
  NameClass& merged = result_.references.targets[trail.end];
  // The strictest reason stays.
  if (!target.protect.empty() &&
      (merged.protect.empty() || merged.protect == kGitFolderReason ||
       !target.protected_by_default)) {
    merged.protect = target.protect;
    merged.protected_by_default = target.protected_by_default;
    if (!trail.info) {
      using Cause = FoundCovers::Cover::Cause;
      result_.absent[trail.end] = {false, target.protect,
                                   target.protected_by_default
                                       ? Cause::kDefaultReference
                                       : Cause::kReference};
    }
  }
  if (!target.hidden.empty() &&
      (merged.hidden.empty() || merged.hidden_by_default)) {
    merged.hidden = target.hidden;
    merged.hidden_by_default = target.hidden_by_default;
  }
}

void ReferenceFinder::AddSymlink(const SearchTree& tree,
                                 const std::string& path,
                                 const workspace::Find& find) {
  const NameClass& name = find.interest.by_name;
  NameClass target = name;
  target.hidden_as_unknown = false;
  // A ".git" link stands for its folder's settings, not for all that it holds.
  if (find.interest.role == GitRole::kDotGit) target.protect = {};
  if (target.hidden.empty() && target.protect.empty() && !find.scope.protect) {
    return;
  }
  const Trail trail = FollowTrail(BaseName(path), DirName(path));
  const bool to_folder = trail.info && trail.info->type == FileType::kDirectory;
  // A hook that is a link to a script, say. A link to a folder counts only at
  // the top of the protected one, and not if it leads back up.
  if (find.scope.protect && find.interest.role != GitRole::kDotGit &&
      target.protect.empty() && !IsWithin(path, trail.end) &&
      (!to_folder || tree.finds().contains(DirName(path)))) {
    target.protect = "the default for what a protected folder links to";
    target.protected_by_default = files_.Classify(path).protected_by_default;
  }
  if (name.hidden_by_default && (IsEnvTemplate(BaseName(trail.end)) ||
                                 files_.names().IsOpenedToRead(trail.end))) {
    target.hidden = {};
  }
  if (files_.names().IsOpenedToWrite(trail.end)) target.protect = {};
  if (!target.hidden.empty() || !target.protect.empty()) Add(trail, target);
}

// Its end is treated as a config of git's, whose tokens are hidden by any name.
void ReferenceFinder::AddLinkedNpmrc(const std::string& path) {
  static constexpr char kWhy[] =
      "the default for what a linked .npmrc leads to";
  const Trail trail = FollowTrail(path);
  if (BaseName(trail.end) == ".npmrc" ||
      !IsWithinAny(trail.end, files_.projects()) ||
      !HoldsToken(ReadFile(trail.end, kLargestJudgedFile).value_or(""))) {
    return;
  }
  Add({.end = files_.workspace(), .links = trail.links}, {.protect = kWhy});
  Add({trail.end, trail.info}, {.protect = kWhy, .protected_by_default = true});
  result_.configs.try_emplace(trail.end);
}

// No symlink may come to lie on the way to a protected path, even a missing
// one.
void ReferenceFinder::KeepFromLinking(const Trail& folder) {
  Add({.end = JoinPath(folder.end, ".git/anchor"), .links = folder.links},
      {.protect = kGitFolderReason, .protected_by_default = true});
}

void ReferenceFinder::AddForGit(const std::string& path,
                                absl::string_view why) {
  const Trail trail = FollowTrail(path);
  if (!files_.names().IsOpenedToWrite(trail.end)) {
    Add(trail, {.protect = why, .protected_by_default = true});
  }
}

void ReferenceFinder::AddGitFolder(const Trail& folder) {
  result_.git_folders.insert(folder.end);
  for (const Trail::Link& link : folder.links) {
    Add({.end = link.path, .info = FileInfo()}, {.protect = kGitFolderReason});
  }
  for (const char* name : {"commondir", "config", "config.worktree", "hooks"}) {
    AddForGit(JoinPath(folder.end, name), kGitFolderReason);
  }
}

void ReferenceFinder::AddWorkTree(const SearchTree& tree,
                                  const std::string& work_tree) {
  const std::optional<Trail> git_folder = GitFolderOf(work_tree);
  if (!git_folder) return;
  if (git_folder->end != JoinPath(work_tree, ".git")) AddGitFolder(*git_folder);
  if (!IsWithinAny(git_folder->end, files_.projects())) return;
  AddRepository(git_folder->end, work_tree);
  if (tree.has_skipped()) AddSubmodules(tree, work_tree);
}

void ReferenceFinder::AddRepository(const std::string& git_folder,
                                    const std::string& folder) {
  int files_left = kMostConfigFiles;
  const std::string common = CommonGitFolder(git_folder);
  std::vector<GitSetting> settings;
  AddConfig(JoinPath(common, "config"), files_left, settings);
  AddConfig(JoinPath(git_folder, "config.worktree"), files_left, settings);
  std::vector<std::string> hooks = hooks_paths_;
  // The hooks of a push that arrives run in the git folder.
  std::set<std::string> starts = {folder, git_folder, common};
  for (const GitSetting& one : settings) {
    const std::string value = one.value.value_or("");
    if (value.empty()) continue;
    if (one.Is("core", "hookspath")) {
      hooks.push_back(value);
    } else if (one.Is("core", "worktree")) {
      const Trail work_tree = FollowTrail(value, git_folder);
      KeepFromLinking(work_tree);
      starts.insert(work_tree.end);
    } else if (HasWord("branch remote", one.section) &&
               HasWord("url pushurl remote pushremote pushdefault", one.name) &&
               !absl::StrContains(value, ':')) {
      // A path in the workspace passes as a remote, and git tries both forms.
      KeepFromLinking(FollowTrail(value, folder));
      KeepFromLinking(FollowTrail(value + ".git", folder));
    }
  }
  for (const std::string& start : starts) {
    for (const std::string& value : hooks) {
      if (start == folder ||
          !IsWithin(start, CleanPath(JoinPath(start, value)))) {
        AddHooks(value, start);
      }
    }
  }
}

void ReferenceFinder::AddHooks(const std::string& value,
                               const std::string& folder) {
  AddForGit(ExpandGitPath(value, folder, files_.home()), kHooksPathReason);
  // An older git takes ":(optional)" for part of the name.
  if (value.starts_with(':'))
    AddForGit(JoinPath(folder, value), kHooksPathReason);
}

void ReferenceFinder::AddConfig(const std::string& file, int& files_left,
                                std::vector<GitSetting>& all) {
  if (--files_left < 0) return;
  const std::string real = FollowTrail(file).end;
  auto known = result_.configs.find(real);
  if (known == result_.configs.end()) {
    absl::StatusOr<GitConfig> config = ReadGitConfig(file);
    if (!config.ok()) return;
    // So that a file that gains a fault is seen to differ.
    if (!config->complete) config->settings.emplace_back();
    known = result_.configs.emplace(real, std::move(config->settings)).first;
  }
  for (const GitSetting& setting : known->second) {
    all.push_back(setting);
    const std::string included = IncludedPath(setting, file, files_.home());
    if (included.empty() || files_left <= 0) continue;
    AddForGit(included, kIncludeReason);
    AddConfig(included, files_left, all);
  }
}

void ReferenceFinder::AddSubmodules(const SearchTree& tree,
                                    const std::string& work_tree) {
  const auto repository = GitRepository::Open(work_tree, files_.projects());
  if (!repository) return;
  Submodules& known = submodules_[work_tree] = old_submodules_[work_tree];
  if (const uint64_t written = IndexWritten(tree, *repository);
      written != known.index_written) {
    known = {written};
    // What comes before a fault in the index still counts.
    repository
        ->VisitIndex([&](const GitIndexEntry& entry) {
          if (!entry.IsSubmodule()) return;
          known.paths.push_back(
              CleanPath(absl::StrCat(work_tree, "/", entry.path)));
        })
        .IgnoreError();
  }
  for (const std::string& path : known.paths) {
    if (path != work_tree && IsWithin(path, work_tree) &&
        (!tree.IsSearchedProject(path) ||
         tree.references().submodules.contains(path))) {
      result_.references.submodules.insert(path);
    }
  }
}

}  // namespace bailiff::workspace
