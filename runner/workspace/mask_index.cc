#include "runner/workspace/mask_index.h"

#include <algorithm>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/quarantine/journal.h"
#include "runner/workspace/quarantine/vetting.h"
#include "runner/workspace/snapshot.h"

namespace bailiff {
namespace {

using workspace::Snapshot;

// Each is a mount, and so is each of its parents.
constexpr size_t kMostMasks = 10'000;

absl::Status CheckMaskCount(size_t count) {
  if (count <= kMostMasks) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "more than ", kMostMasks,
      " files are hidden or protected; remove some, or name their folders in "
      "the policy"));
}

}  // namespace

struct MaskIndex::Shared {
  Shared(const FileAccess& files, const Host& host, size_t most_watches)
      : scanner(files, host, most_watches) {}

  // Wakes every run's watch if there is news.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Refresh() {
    auto snapshot = scanner.Refresh();
    Announce(!snapshot.ok());
    return snapshot;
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
  bool recovered = false;
  // What killed hosts left behind, for the next run's result.
  std::vector<v1::Quarantined> unreported;
};

class MaskIndex::RunWatch final : public MaskWatch {
 public:
  // The caller holds the lock.
  RunWatch(std::shared_ptr<Shared> shared,
           std::shared_ptr<const Snapshot> start, workspace::Doorbell bell,
           bool masks_held)
      : shared_(std::move(shared)),
        start_(std::move(start)),
        bell_(std::move(bell)),
        baseline_(shared_->scanner.files(), start_, masks_held),
        journal_(shared_->scanner.files().records_folder()) {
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
    }
    const uint64_t clock = scanner.tree().clock();
    if (clock == std::exchange(seen_, clock) || now == start_) {
      return std::vector<internal::Mask>();
    }
    std::vector<std::string> suspects = FindSuspects(baseline_, *now);
    // The journal cannot tell a config's old settings from its new ones.
    std::erase_if(suspects, [&](const std::string& path) {
      return baseline_.snapshot->configs.contains(path);
    });
    // It is a second line of defence, and no reason to end the run.
    journal_.Add(suspects).IgnoreError();
    return NewMasks(*now);
  }

  absl::StatusOr<std::vector<v1::Quarantined>> Finish() override {
    const std::lock_guard lock(shared_->mutex);
    auto reports = VetRun(shared_->scanner, baseline_);
    shared_->Announce();
    if (!reports.ok()) return reports;
    journal_.Discard();
    const auto earlier = std::exchange(shared_->unreported, {});
    reports->insert(reports->end(), earlier.begin(), earlier.end());
    return reports;
  }

  void Dismiss() override { journal_.Discard(); }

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
  const workspace::Baseline baseline_;
  workspace::Journal journal_;
  absl::flat_hash_map<std::string, Applied> applied_;
  uint64_t seen_ = 0;
};

absl::StatusOr<std::unique_ptr<MaskIndex>> MaskIndex::Create(
    const FileAccess& files, const Host& host, size_t most_watches) {
  return std::unique_ptr<MaskIndex>(
      new MaskIndex(std::make_shared<Shared>(files, host, most_watches)));
}

absl::StatusOr<std::shared_ptr<const MaskSet>> MaskIndex::Current() {
  const std::lock_guard lock(shared_->mutex);
  if (!shared_->recovered) {
    ASSIGN_OR_RETURN(shared_->unreported, VetAbandonedRuns(shared_->scanner));
    shared_->recovered = true;
  }
  ASSIGN_OR_RETURN(std::shared_ptr<const Snapshot> snapshot,
                   shared_->Refresh());
  RETURN_IF_ERROR(CheckMaskCount(snapshot->masks.size()));
  const std::string& root = shared_->scanner.files().workspace();
  if (shared_->scanner.tree().unreadable().contains(root)) {
    return absl::PermissionDeniedError(absl::StrCat(
        "the workspace ", root,
        " cannot be searched for hidden files; check its permissions"));
  }
  return snapshot;
}

absl::StatusOr<std::unique_ptr<MaskWatch>> MaskIndex::Watch(
    std::shared_ptr<const FoundCovers> masks, bool masks_held) {
  const std::lock_guard lock(shared_->mutex);
  const workspace::SearchTree& tree = shared_->scanner.tree();
  ASSIGN_OR_RETURN(auto bell, workspace::Doorbell::Create(tree.events()));
  if (tree.has_blind_spots()) RETURN_IF_ERROR(bell.RingRegularly());
  return std::make_unique<RunWatch>(
      shared_, std::static_pointer_cast<const Snapshot>(std::move(masks)),
      std::move(bell), masks_held);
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
