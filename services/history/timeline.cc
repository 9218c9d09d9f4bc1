#include "services/history/timeline.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/fs/remove.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/checkpoints/trace.h"
#include "runner/private_folders/disk_use.h"
#include "services/history/listing.h"
#include "services/history/passage.h"

namespace bailiff::checkpoint {
namespace {

uint64_t BytesKeptBy(const Record& record, const std::string& folder) {
  uint64_t bytes = record.ByteSizeLong();
  for (const Item& item : record.items()) {
    // Its way from where it is now.
    const Passage way{item, folder, item.undone()};
    if (item.whole()) {
      bytes += state::MeasureDisk(way.to_slot()).bytes;
    } else if (item.lost().empty() && (way.puts() || item.set_aside())) {
      bytes += RoomFor(way.to());
    }
  }
  return bytes;
}

}  // namespace

absl::StatusOr<Timeline> Timeline::Open(const FileAccess& files,
                                        RebuiltFolders& rebuilt,
                                        fs::Lock lock) {
  ASSIGN_OR_RETURN(Store store, Store::Open(files));
  ASSIGN_OR_RETURN(fs::LockableFolder locked, store.Lock(lock));
  Timeline line(std::move(store), std::move(locked));
  line.workspace_ = files.workspace();
  line.running_ = Trace::SealAbandoned(line.store_, rebuilt);
  line.sealed_ = line.store_.List();
  const std::string path = line.store_.PathOf("turn");
  const absl::Status read = ReadMessage(path, line.turn_.emplace());
  if (absl::IsNotFound(read)) {
    line.turn_.reset();
    return line;
  }
  RETURN_IF_ERROR(read);
  if (line.turn_->version() == kStoreVersion) return line;
  return absl::FailedPreconditionError(
      absl::StrCat(path, " is of another version of Bailiff"));
}

absl::StatusOr<Loaded> Timeline::Load(const Sealed& sealed) const {
  ASSIGN_OR_RETURN(Record record, store_.Read(store_.PathOf(sealed)));
  return Loaded{sealed, std::move(record)};
}

absl::StatusOr<Loaded> Timeline::Find(const std::string& id) const {
  const auto found = std::ranges::find(sealed_, id, &Sealed::id);
  if (found != sealed_.end()) return Load(*found);
  if (running_.contains(id)) {
    return absl::FailedPreconditionError(
        absl::StrCat("the command of checkpoint ", id, " is still running"));
  }
  // A mark's record is small.
  constexpr uint64_t kLargestMark = 4096;
  for (auto one = sealed_.rbegin(); one != sealed_.rend(); ++one) {
    if (one->bytes > kLargestMark) continue;
    absl::StatusOr<Loaded> loaded = Load(*one);
    if (loaded.ok() && loaded->record.kind() == v1::Checkpoint::MARK &&
        loaded->record.label() == id) {
      return loaded;
    }
  }
  return absl::NotFoundError(absl::StrCat(
      "this workspace has no checkpoint or mark '", EscapeForDisplay(id),
      "'. `bailiff history` lists those that are still kept"));
}

absl::StatusOr<bool> Timeline::HasSteps(const Sealed& sealed) const {
  const absl::StatusOr<Loaded> loaded = Load(sealed);
  if (absl::IsNotFound(loaded.status())) return false;
  RETURN_IF_ERROR(loaded.status());
  return loaded->record.kind() != v1::Checkpoint::MARK;
}

absl::StatusOr<std::vector<std::string>> Timeline::Stretch(
    const std::string& to, bool redo) const {
  std::optional<Sealed> end;
  if (!to.empty()) {
    ASSIGN_OR_RETURN(const Loaded named, Find(to));
    end = named.sealed;
  }
  std::vector<Sealed> order(sealed_.rbegin(), sealed_.rend());
  if (redo) {
    std::ranges::stable_sort(order, std::greater(), &Sealed::undone_us);
  }
  std::vector<std::string> ids;
  for (const Sealed& one : order) {
    if ((one.undone_us != 0) != redo) continue;
    if (end &&
        (redo ? one.order_us > end->order_us : one.order_us < end->order_us)) {
      break;
    }
    ASSIGN_OR_RETURN(const bool counts, HasSteps(one));
    if (counts) ids.push_back(one.id);
    if (counts && (!end || end->id == one.id)) break;
  }
  if (!ids.empty()) return ids;
  return absl::FailedPreconditionError(absl::StrCat(
      "there is nothing to ", redo ? "redo" : "undo", " in ", workspace_,
      to.empty() ? "" : " as far as ", EscapeForDisplay(to),
      redo || running_.empty()
          ? ""
          : ". A command that is still running has to end first"));
}

v1::Checkpoint Timeline::Summary(const Loaded& one) const {
  v1::Checkpoint summary;
  summary.set_id(one.sealed.id);
  summary.set_kind(one.record.kind());
  const bool turning =
      turn_ && std::ranges::count(turn_->ids(), one.sealed.id) != 0;
  summary.set_state(running_.contains(one.sealed.id) ? v1::Checkpoint::RUNNING
                    : turning                   ? v1::Checkpoint::INTERRUPTED
                    : one.sealed.undone_us != 0 ? v1::Checkpoint::UNDONE
                                                : v1::Checkpoint::IN_PLACE);
  summary.set_label(one.record.label());
  summary.set_began_us(one.record.began_us());
  summary.set_killed(one.record.killed());
  summary.set_change_count(ChangesOf(one.record).size());
  if (one.record.report().ByteSizeLong() > 0) {
    *summary.mutable_undo() = one.record.report();
  }
  summary.set_kept_bytes(one.sealed.bytes);
  return summary;
}

absl::Status Timeline::SaveTurn(const Turn& turn) {
  const std::string path = store_.PathOf("turn");
  RETURN_IF_ERROR(turn.ids().empty() ? fs::RemoveTree(path)
                                     : WriteMessage(path, turn));
  turn_ = turn.ids().empty() ? std::nullopt : std::optional(turn);
  return absl::OkStatus();
}

absl::Status Timeline::NoteTurned(Loaded& one, bool redo) {
  const std::string folder = store_.PathOf(one.sealed);
  RETURN_IF_ERROR(store_.Write(folder, one.record));
  Sealed next = one.sealed;
  const absl::Time now = absl::Now();
  next.bytes = BytesKeptBy(one.record, folder);
  next.undone_us = redo ? 0 : absl::ToUnixMicros(now);
  // What it has just replaced is kept for a whole term.
  next.expires_us =
      absl::ToUnixMicros(now + absl::Milliseconds(std::min<uint64_t>(
                                   one.record.keep_ms(), INT64_MAX)));
  // It now lies on top of what has been done since it was undone.
  for (const Sealed& other : sealed_) {
    if (redo && other.order_us > next.order_us && other.undone_us == 0 &&
        HasSteps(other).value_or(false)) {
      next.order_us = absl::ToUnixMicros(now);
    }
  }
  RETURN_IF_ERROR(store_.Rename(one.sealed, next));
  *std::ranges::find(sealed_, next.id, &Sealed::id) = one.sealed = next;
  std::ranges::stable_sort(sealed_, {}, &Sealed::order_us);
  return absl::OkStatus();
}

}  // namespace bailiff::checkpoint
