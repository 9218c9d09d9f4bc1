#include "runner/workspace/quarantine/vetting.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/quarantine/journal.h"
#include "runner/workspace/quarantine/quarantine.h"
#include "runner/workspace/search/folder_facts.h"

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

}  // namespace

Baseline::Baseline(const FileAccess& files,
                   std::shared_ptr<const Snapshot> start, bool held)
    : snapshot(std::move(start)),
      masks_held(held),
      rebase_commands(ReadRebaseCommands(*snapshot)) {
  std::vector<std::string> planted =
      Journal::PathsOfLiveRuns(files.records_folder());
  std::erase_if(planted, [&](const std::string& path) {
    return !snapshot->guarded.contains(path);
  });
  if (planted.empty()) return;
  auto without = std::make_shared<Snapshot>(*snapshot);
  for (const std::string& path : planted) {
    without->absent.emplace(path, snapshot->guarded.at(path).why);
    without->guarded.erase(path);
    without->configs.erase(path);
  }
  snapshot = std::move(without);
}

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

absl::StatusOr<std::vector<v1::Quarantined>> VetRun(Scanner& scanner,
                                                    const Baseline& baseline) {
  const Snapshot& start = *baseline.snapshot;
  Quarantine quarantine(scanner.files(), scanner.tree());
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
    for (const std::string& path : FindSuspects(baseline, *now)) {
      if (!vetted.insert(path).second) continue;
      Snapshot::Guarded guarded = now->guarded.at(path);
      if (IsOldConfig(start, path, guarded)) guarded.role = GitRole::kConfig;
      status.Update(quarantine.Vet(path, guarded, SettingsOf(start, path)));
    }
    status.Update(VetRebases(*now, baseline.rebase_commands, quarantine));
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

absl::StatusOr<std::vector<v1::Quarantined>> VetAbandonedRuns(
    Scanner& scanner) {
  Quarantine quarantine(scanner.files(), scanner.tree());
  for (Journal& journal :
       Journal::TakeAbandoned(scanner.files().records_folder())) {
    ASSIGN_OR_RETURN(const auto now, scanner.Refresh());
    for (const auto& [path, guarded] : now->guarded) {
      if (!journal.paths().contains(path)) continue;
      RETURN_IF_ERROR(quarantine.Vet(path, guarded, {}));
    }
    journal.Discard();
  }
  return std::move(quarantine.reports());
}

}  // namespace bailiff::workspace
