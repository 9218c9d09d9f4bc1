#include "services/stages/apply.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "services/stages/review.h"

namespace bailiff::stage {
namespace {

// For more, it is quicker to flush the whole file system.
constexpr size_t kMostSingleFlushes = 64;

absl::Status FlushEach(const Tree& tree, const std::set<std::string>& paths) {
  if (paths.size() > kMostSingleFlushes) return tree.FlushAll();
  for (const std::string& path : paths) RETURN_IF_ERROR(tree.Flush(path));
  return absl::OkStatus();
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
  LayerUpdate(const OpenLayer& layer, std::string drafts_name, bool resuming,
              std::stop_token stop)
      : layer_(layer),
        drafts_name_(std::move(drafts_name)),
        resuming_(resuming),
        stop_(std::move(stop)) {}

  void Add(const Change& change) { changes_.push_back(&change); }

  absl::Status WriteDrafts() {
    RETURN_IF_ERROR(RemoveDrafts());
    if (changes_.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(layer_.lower.MakeFolder(drafts_name_, 0700));
    ASSIGN_OR_RETURN(drafts_, layer_.lower.Subtree(drafts_name_));
    std::set<std::string> written;
    for (size_t i = 0; i < changes_.size(); ++i) {
      const Change& change = *changes_[i];
      if (!NeedsDraft(change)) continue;
      const absl::Status copied = drafts_->CopyIn(
          layer_.upper, change.path(), change.after(), absl::StrCat(i), stop_);
      if (!copied.ok()) {
        return {copied.code(),
                absl::StrCat("copy ", change.path(), ": ", copied.message())};
      }
      written.insert(absl::StrCat(i));
    }
    return FlushEach(*drafts_, written);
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
    return FlushEach(layer_.lower, folders);
  }

  absl::Status RemoveDrafts() const {
    return layer_.lower.RemoveAll(drafts_name_);
  }

 private:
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
    return layer_.lower.Remove(change.path(), IsFolder(now));
  }

  absl::Status Put(size_t index) const {
    const Change& change = *changes_[index];
    ASSIGN_OR_RETURN(const Entry now, LookAgain(change, NeedsRemoval(change)));
    if (NeedsDraft(change)) {
      return layer_.lower.MoveIn(*drafts_, absl::StrCat(index), change.path(),
                                 Exists(now));
    }
    const uint32_t mode = change.after().mode();
    return IsFolder(now) ? layer_.lower.SetMode(change.path(), mode)
                         : layer_.lower.MakeFolder(change.path(), mode);
  }

  const OpenLayer& layer_;
  const std::string drafts_name_;
  const bool resuming_;
  const std::stop_token stop_;
  std::vector<const Change*> changes_;
  absl::StatusOr<Tree> drafts_;
};

}  // namespace

std::string DraftsFolderName(const std::string& stage_id) {
  return ".bailiff-stage-" + stage_id;
}

absl::Status ApplyChanges(const Layers& layers,
                          const std::vector<const Change*>& changes,
                          const std::string& stage_id, bool resuming,
                          const std::stop_token& stop) {
  std::vector<LayerUpdate> updates;
  updates.reserve(layers.open.size());
  for (const OpenLayer& layer : layers.open) {
    updates.emplace_back(layer, DraftsFolderName(stage_id), resuming, stop);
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
