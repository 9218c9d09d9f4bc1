#include "runner/workspace/sweep/vetting.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/git/git_steps.h"
#include "policy/files/git/user_commits.h"
#include "runner/workspace/search/folder_facts.h"
#include "runner/workspace/sweep/quarantine.h"

namespace bailiff::workspace {
namespace {

// Each round opens one more level of locked folders, or follows one more
// pointer.
constexpr int kMostVettingRounds = 2048;

template <typename Sorted>
bool HasPathBeneath(const Sorted& paths, const std::string& folder) {
  const auto next = paths.lower_bound(folder + "/");
  return next != paths.end() && IsWithin(next->first, folder);
}

std::vector<GitSetting> SettingsOf(const Snapshot& snapshot,
                                   const std::string& path) {
  const auto config = snapshot.configs.find(path);
  return config == snapshot.configs.end() ? std::vector<GitSetting>()
                                          : config->second;
}

// Whether this is still a config file, its own or an included one.
bool IsOldConfig(const Snapshot& start, const std::string& path,
                 const Snapshot::Guarded& guarded) {
  return guarded.type == FileType::kRegular && start.configs.contains(path);
}

// What cannot be searched could hold anything.
absl::Status SetAsideUnsearchable(const Scanner& scanner, const Snapshot& start,
                                  absl::flat_hash_set<std::string>& vetted,
                                  Quarantine& quarantine) {
  absl::Status status;
  for (const std::string& path : scanner.tree().unreadable()) {
    const FoundCovers::Entry* over = start.CoverOver(path);
    if ((over != nullptr && over->second.hide) || !scanner.IsWritable(path) ||
        !scanner.IsWritable(DirName(path)) || !CouldEnter(path) ||
        !vetted.insert(path).second) {
      continue;
    }
    status.Update(
        quarantine.SetAside(path,
                            "it lies too deep, or is locked, and so cannot be "
                            "searched for protected names"));
  }
  return status;
}

// Opens the folders that a run has locked against the search, and locks them
// again afterwards.
class LockedFolders {
 public:
  // Whether it opened any.
  bool Open(const Scanner& scanner, const Snapshot& start, bool masks_held) {
    const size_t before = opened_.size();
    for (const std::string& path : scanner.tree().unreadable()) {
      if ((masks_held && start.CoverOver(path) != nullptr) ||
          !scanner.files().InWritableArea(path) ||
          !tried_.insert(path).second) {
        continue;
      }
      const auto folder = fs::Directory::Open(path);
      if (!folder.ok()) continue;
      const absl::StatusOr<FileInfo> info = Stat(folder->handle());
      const uint32_t permissions = info.ok() ? info->permissions : 0700;
      if ((permissions & 0500) != 0500 &&
          folder->ChangeMode(".", permissions | 0500).ok()) {
        opened_.emplace_back(path, permissions);
      }
    }
    return opened_.size() > before;
  }

  // One with covered names in it stays open, or the next run could not follow
  // them.
  void Restore(const SearchTree& tree) {
    for (; !opened_.empty(); opened_.pop_back()) {
      const auto& [path, permissions] = opened_.back();
      if (HasPathBeneath(tree.finds(), path)) continue;
      const auto folder = fs::Directory::Open(path);
      if (folder.ok()) folder->ChangeMode(".", permissions).IgnoreError();
    }
  }

 private:
  absl::flat_hash_set<std::string> tried_;
  std::vector<std::pair<std::string, uint32_t>> opened_;
};

std::vector<std::string> StepFilesOf(const Snapshot& snapshot) {
  std::vector<std::string> paths;
  for (const std::string& folder : snapshot.rebases) {
    for (const absl::string_view file : kGitStepFiles) {
      if (DirName(file) == BaseName(folder)) {
        paths.push_back(JoinPath(folder, BaseName(file)));
      }
    }
  }
  return paths;
}

absl::Status VetSteps(const Snapshot& now, const Baseline& baseline,
                      Quarantine& quarantine) {
  absl::Status status;
  for (const std::string& path : StepFilesOf(now)) {
    const auto text = ReadUnlinkedFile(path, kLargestJudgedFile);
    if (absl::IsNotFound(text.status())) continue;
    const auto was = baseline.steps.find(path);
    const std::string kept =
        WithoutNewCommands(path, was == baseline.steps.end() ? "" : was->second,
                           text.value_or(""));
    if (!text.ok()) {
      status.Update(quarantine.SetAside(
          std::string(DirName(path)),
          "this unfinished rebase cannot be checked for commands"));
    } else if (kept != *text) {
      status.Update(quarantine.SetAside(
          path, "this rebase stays, less the commands added during the run",
          kept));
    }
  }
  return status;
}

std::vector<std::string> RepositoriesOf(const Snapshot& snapshot) {
  std::vector<std::string> folders;
  for (const auto& [path, settings] : snapshot.configs) {
    if (BaseName(path) == "config") folders.emplace_back(DirName(path));
  }
  return folders;
}

// Whatever became a tip during the run is taken for a command's.
absl::Status LogNewTips(const Snapshot& now, const Baseline& baseline,
                        Records& records) {
  for (const std::string& folder : RepositoriesOf(now)) {
    const auto was = baseline.branches.find(folder);
    const auto [all, own] = was == baseline.branches.end()
                                ? std::pair<GitRefs, GitRefs>()
                                : was->second;
    const GitRefs refs = ReadGitRefs(folder);
    GitRefs fresh = ReadOwnBranches(folder, refs);
    if (refs == all && fresh == own) continue;
    std::ranges::set_difference(refs, all, std::inserter(fresh, fresh.end()));
    RETURN_IF_ERROR(records.LogTips(folder, kUsersTip, own));
    RETURN_IF_ERROR(records.LogTips(folder, kCommandsTip, fresh));
  }
  return absl::OkStatus();
}

// The protected paths of `now` that the run may have made. Parents come first.
std::vector<std::string> FindSuspects(const Baseline& baseline,
                                      const Snapshot& now) {
  const Snapshot& start = *baseline.snapshot;
  const bool masks_held = baseline.masks_held;
  using Kind = Snapshot::Guarded::Kind;
  std::vector<std::string> suspects;
  if (&start == &now) return suspects;
  std::set<std::pair<FileId, int64_t>> originals;
  for (const auto& [path, was] : start.guarded) {
    originals.emplace(was.id, was.changed_ns);
  }
  const auto is_suspect = [&](const std::string& path,
                              const Snapshot::Guarded& guarded) {
    const bool in_old_folder = start.CoverOver(DirName(path)) != nullptr;
    if (in_old_folder && masks_held) return false;
    if (const auto was = start.guarded.find(path); was != start.guarded.end()) {
      const Snapshot::Guarded& old = was->second;
      // Even when the host replaced it, a command may have held the new file
      // open since it was "config.lock".
      if (IsOldConfig(start, path, guarded)) {
        return (!masks_held || old.placed != guarded.placed) &&
               SettingsOf(start, path) != SettingsOf(now, path);
      }
      // While the name was free, no mask kept commands from taking it.
      return old.occupied != guarded.occupied &&
             (old.id != guarded.id || old.changed_ns != guarded.changed_ns);
    }
    if (start.absent.contains(path)) return true;

    if (guarded.kind == Kind::kInFolder) return in_old_folder;
    if (guarded.kind == Kind::kByReference) {
      return in_old_folder || (guarded.type == FileType::kSymlink &&
                               HasPathBeneath(start.absent, path));
    }
    // The host has renamed a folder above it.
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    return !masks_held || !info.ok() ||
           !originals.contains({info->id, info->changed_ns});
  };
  for (const auto& [path, guarded] : now.guarded) {
    if (is_suspect(path, guarded)) suspects.push_back(path);
  }
  return suspects;
}

}  // namespace

Baseline::Baseline(std::shared_ptr<const Snapshot> start, bool held)
    : snapshot(std::move(start)), masks_held(held) {
  for (const std::string& path : StepFilesOf(*snapshot)) {
    steps[path] = ReadFile(path, kLargestJudgedFile).value_or("");
  }
  for (const std::string& folder : RepositoriesOf(*snapshot)) {
    auto& [all, own] = branches[folder];
    all = ReadGitRefs(folder);
    own = ReadOwnBranches(folder, all);
  }
}

absl::StatusOr<std::vector<v1::Quarantined>> VetRun(Scanner& scanner,
                                                    const Baseline& baseline) {
  const Snapshot& start = *baseline.snapshot;
  Records records(scanner.files());
  Quarantine quarantine(scanner.files(), records);
  LockedFolders locked;
  absl::flat_hash_set<std::string> vetted;
  // One failure must not spare the rest.
  absl::Status status;
  bool settled = false;
  for (int round = 0; round < kMostVettingRounds && !settled; ++round) {
    ASSIGN_OR_RETURN(const auto now, scanner.Refresh());
    // Past half of the rounds, what is still locked is set aside whole.
    if (round < kMostVettingRounds / 2 &&
        locked.Open(scanner, start, baseline.masks_held)) {
      continue;
    }
    const size_t before = quarantine.reports().size();
    status.Update(LogNewTips(*now, baseline, records));
    for (const std::string& path : FindSuspects(baseline, *now)) {
      if (!vetted.insert(path).second) continue;
      Snapshot::Guarded guarded = now->guarded.at(path);
      if (IsOldConfig(start, path, guarded)) guarded.role = GitRole::kConfig;
      const auto trusted = start.configs.find(path);
      records.StartTipLogs();
      status.Update(quarantine.Vet(
          *now, path, guarded,
          trusted == start.configs.end() ? nullptr : &trusted->second));
    }
    status.Update(VetSteps(*now, baseline, quarantine));
    status.Update(SetAsideUnsearchable(scanner, start, vetted, quarantine));
    settled = quarantine.reports().size() == before;
  }
  locked.Restore(scanner.tree());
  RETURN_IF_ERROR(status);
  if (!settled) {
    return absl::ResourceExhaustedError(
        "the run left more than can be checked for protected names; do not run "
        "git or open an editor in the workspace before looking it over");
  }
  return std::move(quarantine.reports());
}

}  // namespace bailiff::workspace
