#include "runner/workspace/vetting.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/journal.h"
#include "runner/workspace/quarantine.h"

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

std::vector<GitSetting> SettingsOf(const Survey& survey,
                                   const std::string& path) {
  const auto config = survey.configs.find(path);
  return config == survey.configs.end() ? std::vector<GitSetting>()
                                        : config->second;
}

// Opens the folders that a run has locked against the search, and locks them
// again afterwards.
class LockedFolders {
 public:
  // Whether it opened any.
  bool Open(const Surveyor& surveyor, const Survey& start, bool masks_held) {
    const size_t before = opened_.size();
    for (const std::string& path : surveyor.tree().unreadable()) {
      if ((masks_held && start.MaskOver(path)) ||
          !surveyor.files().InWritableArea(path) ||
          !tried_.insert(path).second) {
        continue;
      }
      const absl::StatusOr<Folder> folder = Folder::Open(path);
      if (!folder.ok()) continue;
      const uint32_t permissions = folder->Permissions().value_or(0700);
      if ((permissions & 0500) != 0500 &&
          folder->SetPermissions(permissions | 0500).ok()) {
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
      const absl::StatusOr<Folder> folder = Folder::Open(path);
      if (folder.ok()) folder->SetPermissions(permissions).IgnoreError();
    }
  }

 private:
  absl::flat_hash_set<std::string> tried_;
  std::vector<std::pair<std::string, uint32_t>> opened_;
};

}  // namespace

std::vector<std::string> FindSuspects(const FileAccess& files,
                                      const Survey& start, const Survey& now,
                                      bool masks_held) {
  using Kind = Survey::Guarded::Kind;
  std::vector<std::string> suspects;
  if (&start == &now) return suspects;
  std::set<std::pair<FileId, int64_t>> originals;
  for (const auto& [path, was] : start.guarded) {
    originals.emplace(was.id, was.changed_ns);
  }
  const auto is_suspect = [&](const std::string& path,
                              const Survey::Guarded& guarded) {
    if (const auto was = start.guarded.find(path); was != start.guarded.end()) {
      if (!masks_held && guarded.role == GitRole::kConfig) {
        return SettingsOf(start, path) != SettingsOf(now, path);
      }
      // The host replaced it, unless another run's end had just cleared the
      // way.
      return was->second.placed != guarded.placed &&
             Quarantine::Holds(files, path, start.made);
    }
    const bool in_old_folder = start.MaskOver(DirName(path)).has_value();
    if (in_old_folder && masks_held) return false;
    if (guarded.kind == Kind::kInFolder) return in_old_folder;
    if (guarded.kind == Kind::kByLead) {
      return in_old_folder || start.absent.contains(path) ||
             (guarded.type == FileType::kSymlink &&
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

absl::StatusOr<std::vector<v1::Quarantined>> VetRun(Surveyor& surveyor,
                                                    const Survey& start,
                                                    bool masks_held) {
  Quarantine quarantine(surveyor.files(), surveyor.tree());
  LockedFolders locked;
  absl::flat_hash_set<std::string> vetted;
  // One failure must not spare the rest.
  absl::Status status;
  for (int round = 0; round < kMostVettingRounds; ++round) {
    ASSIGN_OR_RETURN(const auto now, surveyor.Refresh());
    if (locked.Open(surveyor, start, masks_held)) continue;
    const size_t before = quarantine.reports().size();
    for (const std::string& path :
         FindSuspects(surveyor.files(), start, *now, masks_held)) {
      if (!vetted.insert(path).second) continue;
      status.Update(quarantine.Vet(
          path, now->guarded.at(path),
          masks_held ? std::vector<GitSetting>() : SettingsOf(start, path)));
    }
    if (quarantine.reports().size() == before) break;
  }
  locked.Restore(surveyor.tree());
  RETURN_IF_ERROR(status);
  return std::move(quarantine.reports());
}

absl::StatusOr<std::vector<v1::Quarantined>> VetAbandonedRuns(
    Surveyor& surveyor) {
  Quarantine quarantine(surveyor.files(), surveyor.tree());
  for (Journal& journal :
       Journal::TakeAbandoned(surveyor.files().records_folder())) {
    ASSIGN_OR_RETURN(const auto now, surveyor.Refresh());
    for (const auto& [path, guarded] : now->guarded) {
      if (!journal.paths().contains(path)) continue;
      RETURN_IF_ERROR(quarantine.Vet(path, guarded, {}));
    }
    journal.Discard();
  }
  return std::move(quarantine.reports());
}

}  // namespace bailiff::workspace
