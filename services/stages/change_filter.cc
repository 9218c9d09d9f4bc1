#include "services/stages/change_filter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "policy/files/git/git_config.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_steps.h"
#include "policy/files/git/harmless_git.h"
#include "policy/files/name_rules.h"

namespace bailiff::stage {
namespace {

constexpr size_t kLargestPointerFile = 4096;
constexpr size_t kLargestRebaseStep = size_t{16} << 20;
constexpr char kProtectedForGit[] =
    "protected by the default for git's hooks and config";

// What git would obey in a folder that came to look like a repository.
constexpr absl::string_view kObeyedByGit[] = {
    "commondir", "config", "config.worktree", "hooks", "rebase-merge"};

bool IsNamed(absl::string_view path, absl::string_view name) {
  return absl::EqualsIgnoreCase(BaseName(path), name);
}

bool HasEntryNamed(const std::string& folder, absl::string_view name) {
  return StatNoFollow(JoinPath(folder, name)).ok();
}

}  // namespace

ChangeFilter::ChangeFilter(const FileAccess& files,
                           const workspace::Snapshot& snapshot,
                           const Layers& layers)
    : files_(files), snapshot_(snapshot), layers_(layers) {
  for (const Change& change : layers.manifest.changes()) {
    if (IsFolder(change.after()) && !Exists(change.before())) {
      added_folders_.insert(layers.PathOf(change));
    }
  }
}

std::string ChangeFilter::InUpper(const Change& change,
                                  const std::string& path) const {
  const OpenLayer& layer = layers_.Of(change);
  return JoinPath(layer.upper.path(), RelativeTo(path, layer.lower.path()));
}

// A name that the stage deletes counts too, since that may be left undone.
bool ChangeFilter::InEitherLayer(const Change& change,
                                 const std::string& folder,
                                 absl::string_view name) const {
  return HasEntryNamed(folder, name) ||
         HasEntryNamed(InUpper(change, folder), name);
}

std::string ChangeFilter::RefusalByName(const Place& folder,
                                        const Change& change,
                                        const std::string& path) const {
  if (!folder.refusal.empty()) return folder.refusal;
  const NameClass name =
      files_.names().OfEntry(DirName(path), BaseName(path), folder.searched);
  const bool python =
      name.hidden_by_default &&
      (IsSparedFolder(path) || (added_folders_.contains(path) &&
                                IsSparedFolder(InUpper(change, path))));
  if (!name.hidden.empty() && !python) {
    return absl::StrCat("hidden by ", name.hidden);
  }
  return name.protect.empty() ? ""
                              : absl::StrCat("protected by ", name.protect);
}

ChangeFilter::Place ChangeFilter::PlaceIn(const Place& parent,
                                          const Change& change,
                                          const std::string& path) const {
  const auto has = [&](absl::string_view name) {
    return InEitherLayer(change, path, name);
  };
  const bool top = std::ranges::count(files_.projects(), path) != 0;
  Place place{.project = parent.project || top,
              .refusal = RefusalByName(parent, change, path)};
  if (!place.project) return place;
  // A repository in node_modules may be made a submodule.
  place.searched = top ||
                   (parent.searched && !IsSkippedFolder(BaseName(path))) ||
                   has(".git");
  place.git_folder =
      IsNamed(path, ".git") ||
      (has("HEAD") && (has("commondir") || (has("objects") && has("refs"))));
  place.hooks = parent.hooks || (parent.git_folder && IsNamed(path, "hooks") &&
                                 !files_.names().IsOpenedToWrite(path));
  place.rebase = parent.git_folder && IsNamed(path, "rebase-merge");
  return place;
}

const ChangeFilter::Place& ChangeFilter::PlaceAt(const Change& change,
                                                 const std::string& path) {
  std::vector<std::string> unknown;
  std::string folder = path;
  for (; folder != "/" && !places_.contains(folder);
       folder = std::string(DirName(folder))) {
    unknown.push_back(folder);
  }
  const Place* place = &places_[folder];
  for (; !unknown.empty(); unknown.pop_back()) {
    Place inner = PlaceIn(*place, change, unknown.back());
    place = &(places_[unknown.back()] = std::move(inner));
  }
  return *place;
}

std::string ChangeFilter::AddedFolderAt(absl::string_view text,
                                        const std::string& file) const {
  // After a name, ".." could lead anywhere through a symlink.
  absl::string_view names = text;
  while (absl::ConsumePrefix(&names, "../")) {
  }
  if (names != ".." && absl::StrContains(names, "..")) return "";
  std::string folder = CleanPath(JoinPath(DirName(file), text));
  return added_folders_.contains(folder) ? folder : "";
}

// As `git init`, `clone` and `worktree add` make them.
bool ChangeFilter::IsInertGitEntry(const Change& change,
                                   const std::string& path) {
  if (IsNamed(path, "hooks")) return IsFolder(change.after());
  if (!IsRegular(change.after())) return false;
  const std::string staged = InUpper(change, path);
  if (!IsNamed(path, ".git") && !IsNamed(path, "commondir")) {
    const absl::StatusOr<GitConfig> config = ReadGitConfig(staged);
    return config.ok() && config->complete &&
           std::ranges::all_of(config->settings, [&](const GitSetting& one) {
             return IsHarmless(one) ||
                    (one.Is("core", "worktree") &&
                     !AddedFolderAt(one.value.value_or(""), path).empty());
           });
  }
  const std::string content =
      ReadFile(staged, kLargestPointerFile).value_or("");
  absl::string_view text = absl::StripSuffix(content, "\n");
  if (IsNamed(path, "commondir")) {
    const absl::string_view worktrees = DirName(DirName(path));
    const std::string common(DirName(worktrees));
    return text == "../.." && BaseName(worktrees) == "worktrees" &&
           (snapshot_.configs.contains(JoinPath(common, "config")) ||
            (added_folders_.contains(common) &&
             PlaceAt(change, common).git_folder));
  }
  if (!absl::ConsumePrefix(&text, "gitdir: ")) return false;
  const std::string target = AddedFolderAt(text, path);
  return !target.empty() && IsWithin(target, layers_.Of(change).lower.path()) &&
         PlaceAt(change, target).git_folder;
}

bool ChangeFilter::AddsRebaseCommand(const Change& change,
                                     const std::string& path) const {
  if (!IsRegular(change.after()) ||
      change.after().size() > kLargestRebaseStep) {
    return true;
  }
  if (std::ranges::none_of(kGitStepFiles, [&](absl::string_view file) {
        return absl::EndsWithIgnoreCase(path, file);
      })) {
    return false;
  }
  const auto steps = ReadFile(InUpper(change, path), kLargestRebaseStep);
  return !steps.ok() ||
         WithoutNewCommands(path,
                            ReadFile(path, kLargestRebaseStep).value_or(""),
                            *steps) != *steps;
}

std::string ChangeFilter::RefusalForGit(const Place& folder,
                                        const Change& change,
                                        const std::string& path) {
  const Entry& after = change.after();
  if (!folder.project || !Exists(after)) return "";
  const std::string parent(DirName(path));
  const absl::string_view name = BaseName(path);
  if (folder.hooks && !(IsRegular(after) && absl::EndsWith(name, ".sample"))) {
    return kProtectedForGit;
  }
  if (IsNamed(path, ".git") && IsFolder(after)) return "";
  if ((folder.git_folder || IsNamed(path, ".git")) &&
      !files_.names().ProtectionOfGitEntry(parent, name).empty() &&
      !IsInertGitEntry(change, path)) {
    return kProtectedForGit;
  }
  if (folder.git_folder && IsGitFolderMark(name) && !IsNamed(parent, ".git") &&
      !added_folders_.contains(parent) && !IsGitFolder(parent) &&
      std::ranges::any_of(kObeyedByGit, [&](absl::string_view obeyed) {
        return HasEntryNamed(parent, obeyed);
      })) {
    return "it would turn files that are already there into git's settings";
  }
  if ((folder.git_folder && IsNamed(path, "rebase-merge") &&
       !IsFolder(after)) ||
      (folder.rebase && AddsRebaseCommand(change, path))) {
    return "it would add commands to an unfinished rebase";
  }
  return "";
}

std::string ChangeFilter::RefusalOf(const Change& change) {
  if (change.after().type() == v1::StagedFile::SPECIAL) {
    return "it is a FIFO or a socket";
  }
  if ((IsFolder(change.after()) || IsFolder(change.before())) &&
      layers_.Of(change).IsTooDeep(change.path())) {
    return "it lies too deep to be searched for protected names";
  }
  const std::string path = layers_.PathOf(change);
  // The persistent home, in which nothing is covered and the host runs nothing.
  if (layers_.Of(change).lower.path() == files_.persistent_home()) return "";
  if (std::exchange(layer_, change.layer()) != change.layer()) places_.clear();
  const Place& folder = PlaceAt(change, std::string(DirName(path)));
  std::string refusal = RefusalByName(folder, change, path);
  if (refusal.empty())
    refusal = snapshot_.WhyCovered(
        path, change.after().type() == v1::StagedFile::SYMLINK);
  return refusal.empty() ? RefusalForGit(folder, change, path) : refusal;
}

}  // namespace bailiff::stage
