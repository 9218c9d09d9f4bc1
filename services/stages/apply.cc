#include "services/stages/apply.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/fs/remove.h"
#include "base/status_macros.h"
#include "services/stages/review.h"

namespace bailiff::stage {
namespace {

// For more, it is quicker to flush the whole file system.
constexpr size_t kMostSingleFlushes = 64;

// One that cannot be opened is flushed with the whole file system.
absl::Status FlushFolders(const LayerFolder& layer,
                          const std::set<std::string>& paths) {
  if (paths.size() > kMostSingleFlushes) return layer.top().SyncFileSystem();
  for (const std::string& path : paths) {
    const absl::StatusOr<Entry> now = layer.Inspect(path);
    if (now.ok() && !IsFolder(*now)) continue;
    const absl::StatusOr<fs::Directory> folder = layer.top().OpenBeneath(path);
    const bool readable = folder.ok() && folder->OpenForListing().ok();
    RETURN_IF_ERROR(readable ? folder->Sync() : layer.top().SyncFileSystem());
  }
  return absl::OkStatus();
}

std::string DraftsFolderName(const std::string& stage_id) {
  return ".bailiff-stage-" + stage_id;
}

bool NeedsDraft(const Change& change) {
  return Exists(change.after()) && !IsFolder(change.after());
}

// A rename can replace anything but a folder, by anything but a folder.
bool NeedsRemoval(const Change& change) {
  return Exists(change.before()) &&
         (!Exists(change.after()) ||
          IsFolder(change.before()) != IsFolder(change.after()));
}

// The changes to one layer.
class LayerUpdate {
 public:
  LayerUpdate(const OpenLayer& layer, std::string stage_id, bool resuming,
              checkpoint::Recorder* recorder, std::stop_token stop)
      : layer_(layer),
        stage_id_(std::move(stage_id)),
        resuming_(resuming),
        recorder_(recorder),
        stop_(std::move(stop)) {}

  void Add(const Change& change) { changes_.push_back(&change); }

  absl::Status WriteDrafts() {
    RETURN_IF_ERROR(RemoveDrafts());
    if (changes_.empty()) return absl::OkStatus();
    const std::string name = DraftsFolderName(stage_id_);
    RETURN_IF_ERROR(layer_.lower.MakeFolder(name, 0700));
    ASSIGN_OR_RETURN(drafts_, layer_.lower.top().OpenDirectory(name));
    const size_t drafts = std::ranges::count_if(
        changes_, [](const Change* change) { return NeedsDraft(*change); });
    const bool few = drafts <= kMostSingleFlushes;
    for (size_t i = 0; i < changes_.size(); ++i) {
      const Change& change = *changes_[i];
      if (!NeedsDraft(change)) continue;
      RETURN_IF_ERROR(
          fs::About("copy " + change.path(),
                    layer_.upper.CopyOut(change.path(), change.after(),
                                         {*drafts_, absl::StrCat(i)},
                                         fs::Durable{few}, stop_)));
    }
    return few ? absl::OkStatus() : drafts_->SyncFileSystem();
  }

  absl::Status Commit() {
    for (size_t i = changes_.size(); i-- > 0;) {
      if (NeedsRemoval(*changes_[i])) RETURN_IF_ERROR(Remove(*changes_[i]));
    }
    std::set<std::string> folders;
    for (size_t i = 0; i < changes_.size(); ++i) {
      if (Exists(changes_[i]->after())) RETURN_IF_ERROR(Put(i));
      folders.emplace(DirName(changes_[i]->path()));
    }
    return FlushFolders(layer_.lower, folders);
  }

  absl::Status RemoveDrafts() const {
    return stage::RemoveDrafts(layer_.lower, stage_id_);
  }

 private:
  using Kind = checkpoint::Notice::Kind;

  void Announce(Kind kind, const Change& change) const {
    if (recorder_ == nullptr) return;
    recorder_->Before({kind, JoinPath(layer_.lower.path(), change.path())});
  }

  // Copying takes a while, so each file gets a last look.
  absl::StatusOr<Entry> LookAgain(const Change& change, bool begun) const {
    if (stop_.stop_requested()) return absl::CancelledError("cancelled");
    ASSIGN_OR_RETURN(Entry now, layer_.lower.Inspect(change.path()));
    if (IsReadyFor(change, now, resuming_ || begun)) return now;
    return absl::AbortedError(
        absl::StrCat(change.path(), " changed while it was being applied"));
  }

  absl::Status Remove(const Change& change) const {
    ASSIGN_OR_RETURN(const Entry now, LookAgain(change, false));
    // An earlier attempt got this far.
    if (now.type() != change.before().type()) return absl::OkStatus();
    Announce(Kind::kRemove, change);
    return layer_.lower.Remove(change.path(), IsFolder(now));
  }

  absl::Status Put(size_t index) const {
    const Change& change = *changes_[index];
    ASSIGN_OR_RETURN(const Entry now, LookAgain(change, NeedsRemoval(change)));
    Announce(IsFolder(now) ? Kind::kMetadata : Kind::kReplace, change);
    if (NeedsDraft(change)) {
      return layer_.lower.MoveIn(*drafts_, absl::StrCat(index), change.path(),
                                 fs::Overwrite{Exists(now)});
    }
    const uint32_t mode = change.after().mode();
    return IsFolder(now) ? layer_.lower.SetMode(change.path(), mode)
                         : layer_.lower.MakeFolder(change.path(), mode);
  }

  const OpenLayer& layer_;
  const std::string stage_id_;
  const bool resuming_;
  checkpoint::Recorder* const recorder_;
  const std::stop_token stop_;
  std::vector<const Change*> changes_;
  absl::StatusOr<fs::Directory> drafts_;
};

}  // namespace

absl::Status RemoveDrafts(const LayerFolder& lower,
                          const std::string& stage_id) {
  const std::string name = DraftsFolderName(stage_id);
  ASSIGN_OR_RETURN(const Entry drafts, lower.Inspect(name));
  if (!Exists(drafts)) return absl::OkStatus();
  const fs::Unlocked unlocked(lower.top());
  return fs::About(lower.path(), fs::RemoveTree(lower.top(), name));
}

absl::Status ApplyChanges(const Layers& layers,
                          const std::vector<const Change*>& changes,
                          const std::string& stage_id, bool resuming,
                          checkpoint::Recorder* recorder,
                          const std::stop_token& stop) {
  std::vector<LayerUpdate> updates;
  updates.reserve(layers.open.size());
  for (const OpenLayer& layer : layers.open) {
    updates.emplace_back(layer, stage_id, resuming, recorder, stop);
  }
  for (const Change* change : changes) updates[change->layer()].Add(*change);
  absl::Status status;
  for (LayerUpdate& update : updates) {
    if (status.ok()) status = update.WriteDrafts();
  }
  for (LayerUpdate& update : updates) {
    if (status.ok()) status = update.Commit();
    status.Update(update.RemoveDrafts());
  }
  return status;
}

}  // namespace bailiff::stage
