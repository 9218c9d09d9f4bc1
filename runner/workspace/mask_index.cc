#include "runner/workspace/mask_index.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/snapshot.h"
#include "runner/workspace/sweep/vetting.h"
#include "sandbox/mask_count.h"

namespace bailiff {

using workspace::Snapshot;

struct MaskIndex::Shared {
  Shared(const FileAccess& files, const Host& host, size_t most_watches)
      : scanner(files, host, most_watches) {}

  // Wakes every run's watch if there is news.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Refresh() {
    refreshed_at = SteadyNow();
    latest = scanner.Refresh();
    Announce(!latest.ok());
    return latest;
  }

  void Announce(bool failed = false) {
    const uint64_t now = scanner.tree().clock();
    if (now == std::exchange(announced, now) && !failed) return;
    for (const workspace::Doorbell* bell : bells) bell->Ring();
  }

  std::mutex mutex;
  workspace::Scanner scanner;
  std::vector<const workspace::Doorbell*> bells;
  uint64_t announced = 0;
  absl::StatusOr<std::shared_ptr<const Snapshot>> latest;
  absl::Time refreshed_at = absl::InfinitePast();
};

class MaskIndex::RunWatch final : public MaskWatch {
 public:
  // The caller holds the lock.
  RunWatch(std::shared_ptr<Shared> shared,
           std::shared_ptr<const Snapshot> start, workspace::Doorbell bell,
           Guard guard)
      : shared_(std::move(shared)),
        start_(std::move(start)),
        bell_(std::move(bell)) {
    if (guard != Guard::kBroker)
      baseline_.emplace(start_, guard == Guard::kMasks);
    shared_->bells.push_back(&bell_);
    if (shared_->scanner.latest() != start_.get()) bell_.Ring();
  }

  ~RunWatch() override {
    const std::lock_guard lock(shared_->mutex);
    std::erase(shared_->bells, &bell_);
  }

  Handle::Native changed() const override { return bell_.descriptor(); }

  absl::StatusOr<std::vector<internal::Mask>> TakeChanges() override {
    const std::lock_guard lock(shared_->mutex);
    const workspace::Scanner& scanner = shared_->scanner;
    ASSIGN_OR_RETURN(const auto now, shared_->Refresh());
    bell_.Clear();
    if (scanner.tree().has_blind_spots()) {
      RETURN_IF_ERROR(bell_.RingRegularly());
    } else {
      bell_.StopRingingRegularly();
    }
    const uint64_t clock = scanner.tree().clock();
    if (clock == std::exchange(seen_, clock) || now == start_ || !baseline_) {
      return std::vector<internal::Mask>();
    }
    return NewMasks(*now);
  }

  absl::StatusOr<std::vector<v1::Quarantined>> Finish() override {
    const std::lock_guard lock(shared_->mutex);
    auto reports = VetRun(shared_->scanner, baseline_.value());
    shared_->Announce();
    return reports;
  }

 private:
  struct Applied {
    uint64_t placed = 0;
    bool hide = false;

    bool operator==(const Applied&) const = default;
  };

  absl::StatusOr<std::vector<internal::Mask>> NewMasks(const Snapshot& now) {
    using Kind = Snapshot::Detail::Kind;
    if (applied_.empty()) {
      for (size_t i = 0; i < start_->masks.size(); ++i) {
        applied_[start_->masks[i].path()] = {start_->details[i].placed,
                                             start_->masks[i].hide()};
      }
    }
    std::vector<internal::Mask> masks;
    for (size_t i = 0; i < now.masks.size(); ++i) {
      const internal::Mask& mask = now.masks[i];
      const Snapshot::Detail& detail = now.details[i];
      const Applied wanted{detail.placed, mask.hide()};
      const auto applied = applied_.find(mask.path());
      const bool known = applied != applied_.end();
      // A new protected name stays writable, as `git init` needs, and is vetted
      // at the end. So is a folder that the run has locked.
      if ((known ? applied->second == wanted : !mask.hide()) ||
          detail.kind == Kind::kUnreadable ||
          (detail.kind == Kind::kByDefault &&
           !start_->guarded.contains(mask.path()) &&
           shared_->scanner.HoldsNoSecretYet(mask.path()))) {
        continue;
      }
      applied_[mask.path()] = wanted;
      masks.push_back(mask);
    }
    RETURN_IF_ERROR(CheckMaskCount(applied_.size()));
    return masks;
  }

  const std::shared_ptr<Shared> shared_;
  const std::shared_ptr<const Snapshot> start_;
  workspace::Doorbell bell_;
  std::optional<workspace::Baseline> baseline_;
  absl::flat_hash_map<std::string, Applied> applied_;
  uint64_t seen_ = 0;
};

absl::StatusOr<std::unique_ptr<MaskIndex>> MaskIndex::Create(
    const FileAccess& files, const Host& host, size_t most_watches) {
  return std::unique_ptr<MaskIndex>(
      new MaskIndex(std::make_shared<Shared>(files, host, most_watches)));
}

absl::StatusOr<std::shared_ptr<const MaskSet>> MaskIndex::Current(
    absl::Time since) {
  const std::lock_guard lock(shared_->mutex);
  ASSIGN_OR_RETURN(
      std::shared_ptr<const Snapshot> snapshot,
      shared_->refreshed_at > since ? shared_->latest : shared_->Refresh());
  const std::string& root = shared_->scanner.files().workspace();
  if (shared_->scanner.tree().unreadable().contains(root)) {
    return absl::PermissionDeniedError(absl::StrCat(
        "the workspace ", root,
        " cannot be searched for hidden files; check its permissions"));
  }
  return snapshot;
}

absl::StatusOr<std::unique_ptr<MaskWatch>> MaskIndex::Watch(
    std::shared_ptr<const FoundCovers> masks, Guard guard) {
  const std::lock_guard lock(shared_->mutex);
  const workspace::SearchTree& tree = shared_->scanner.tree();
  if (guard != Guard::kBroker) {
    RETURN_IF_ERROR(CheckMaskCount(masks->covers.size()));
    // A mask has to follow its file at once.
    while (tree.has_watches_to_add()) {
      RETURN_IF_ERROR(shared_->Refresh().status());
    }
  }
  ASSIGN_OR_RETURN(auto bell, workspace::Doorbell::Create(tree.events()));
  if (tree.has_blind_spots()) RETURN_IF_ERROR(bell.RingRegularly());
  return std::make_unique<RunWatch>(
      shared_, std::static_pointer_cast<const Snapshot>(std::move(masks)),
      std::move(bell), guard);
}

absl::StatusOr<v1::PathAccess> MaskIndex::Explain(const std::string& path) {
  const std::lock_guard lock(shared_->mutex);
  const FileAccess& files = shared_->scanner.files();
  const std::string absolute = JoinPath(files.workspace(), path);
  // Nothing that a search finds can open a path.
  if (v1::PathAccess access = files.Explain(absolute); !access.readable()) {
    return access;
  }
  ASSIGN_OR_RETURN(auto snapshot, shared_->Refresh());
  return PathJudge(files, std::move(snapshot)).Explain(absolute);
}

Handle::Native MaskIndex::descriptor() const {
  return shared_->scanner.tree().events().descriptor();
}

}  // namespace bailiff
