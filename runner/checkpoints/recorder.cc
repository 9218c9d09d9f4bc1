#include "runner/checkpoints/recorder.h"

#include <sys/file.h>

#include <ctime>
#include <set>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/files/file_view.h"
#include "policy/files/git/git_folder.h"
#include "runner/checkpoints/file_state.h"
#include "runner/checkpoints/keeper.h"
#include "runner/checkpoints/open_files.h"
#include "runner/checkpoints/trace.h"
#include "runner/workspace/changes/records.h"

namespace bailiff::checkpoint {
namespace {

// It bounds memory. A command that touches more leaves several checkpoints.
constexpr size_t kMostNames = 250'000;
constexpr int kMostReported = 100;
constexpr absl::Duration kRetryWhileBusy = absl::Milliseconds(20);

// The clock that files are stamped by.
absl::Time FileTimeNow() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return absl::TimeFromTimespec(now);
}

// See `Trace::See`. No call on a file fails with this code.
absl::Status SomebodyElseChangedIt() { return absl::UnauthenticatedError(""); }

class TracingRecorder final : public Recorder {
 public:
  explicit TracingRecorder(Options options) : options_(std::move(options)) {}

  Reply Before(const Notice& notice) override {
    reply_ = {};
    rested_ = false;
    const OpenFolders folders;
    if (trace_) trace_->FinishMove();
    if (trace_ && trace_->size() >= kMostNames) SealPart(keeper_->used());
    absl::Status noted = Note(notice);
    if (noted == SomebodyElseChangedIt()) {
      SealPart(keeper_->used());
      noted = Note(notice);
    }
    if (!noted.ok() && report_.failure().empty()) {
      AddNotKept(notice.path, noted.message(), report_);
    }
    Flush();
    if (due_ == absl::InfiniteFuture() && trace_) {
      due_ = SteadyNow() + kBetweenLooks;
    }
    return reply_;
  }

  uint64_t most_copied_bytes() const override {
    return MaxCopyBytesOf(options_.policy);
  }

  absl::Time due() const override { return due_; }

  void Tend() override {
    due_ = absl::InfiniteFuture();
    if (!trace_) return;
    if (!IsAtRest()) {
      due_ = SteadyNow() + kRetryWhileBusy;
      return;
    }
    trace_->Settle();
    Flush();
    std::set<std::string> open = left_open_;
    open.insert(trace_->being_written().begin(), trace_->being_written().end());
    open_files_.Set(open);
    if (!trace_->is_settled()) due_ = SteadyNow() + kBetweenLooks;
  }

  bool IsAtRest() override {
    if (!trace_ || rested_) return true;
    if (!lock_.valid()) lock_ = workspace::OpenChangeLock(options_.files);
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) < 0) return errno != EWOULDBLOCK;
    flock(lock_.get(), LOCK_UN);
    return rested_ = true;
  }

  v1::UndoReport Seal() override {
    for (const std::string& path : options_.kind == v1::Checkpoint::COMMAND
                                       ? ListedOpenFiles(options_.files)
                                       : std::set<std::string>()) {
      const int64_t modified = Inspect(path).value_or(State()).modified_ns();
      if (absl::FromUnixNanos(modified) >= since_ &&
          !(trace_ && trace_->Knows(path)) &&
          report_.not_covered_size() < kMostReported) {
        report_.add_not_covered(ListedPath(options_.files, path));
      }
    }
    SealPart(0);
    since_ = FileTimeNow();
    rebuilt_changed_.clear();
    store_.reset();
    return std::exchange(report_, {});
  }

 private:
  using Kind = Notice::Kind;

  void AddNotKept(const std::string& path, absl::string_view why,
                  v1::UndoReport& report) const {
    report.set_not_kept_count(report.not_kept_count() + 1);
    if (report.not_kept_size() >= kMostReported) return;
    v1::UndoReport::NotKept& one = *report.add_not_kept();
    one.set_path(ListedPath(options_.files, path));
    one.set_why(ToValidUtf8(why));
  }

  void Fail(const absl::Status& error) {
    if (report_.failure().empty()) {
      report_.set_failure(ToValidUtf8(error.message()));
    }
  }

  // The record is written from memory, so a journal that fails matters only if
  // Bailiff is killed too.
  void Flush() {
    if (trace_) trace_->Flush().IgnoreError();
  }

  absl::Status OpenStore() {
    if (store_) return absl::OkStatus();
    ASSIGN_OR_RETURN(store_, Store::Open(options_.files));
    // Before this command changes what they have left.
    Trace::SealAbandoned(*store_, rebuilt_);
    return absl::OkStatus();
  }

  absl::Status Open() {
    if (trace_) return absl::OkStatus();
    if (!report_.failure().empty()) return absl::AbortedError("");
    absl::Status opened = [&] {
      RETURN_IF_ERROR(OpenStore());
      ASSIGN_OR_RETURN(trace_, Trace::Begin(*store_, rebuilt_,
                                            store_->NewHeader(
                                                options_.kind, options_.label(),
                                                options_.policy)));
      keeper_.emplace(*trace_, options_.policy, used_before_);
      for (const std::string& folder : rebuilt_changed_) {
        trace_->NoteRebuilt(folder);
      }
      return absl::OkStatus();
    }();
    if (!opened.ok()) Fail(opened);
    return opened;
  }

  // Ends the open checkpoint. `used` counts against the next.
  void SealPart(uint64_t used) {
    used_before_ = used;
    if (!trace_) return;
    std::optional<Record> record = trace_->Conclude();
    std::erase_if(left_open_, [](const std::string& path) {
      return !IsBeingWritten(path);
    });
    left_open_.insert(trace_->being_written().begin(),
                      trace_->being_written().end());
    open_files_.Set(left_open_);
    record ? Commit(*record) : trace_->Discard();
    keeper_.reset();
    trace_.reset();
  }

  void Commit(Record& record) {
    v1::UndoReport& own = *record.mutable_report();
    for (const Item& item : record.items()) {
      if (item.lost().empty()) continue;
      AddNotKept(item.before_path(), item.lost(), own);
      AddNotKept(item.before_path(), item.lost(), report_);
    }
    for (const std::string& folder : trace_->rebuilt_folders()) {
      if (own.rebuilt_folders_size() == kMostReported) break;
      own.add_rebuilt_folders(ListedPath(options_.files, folder));
    }
    *own.mutable_not_covered() = report_.not_covered();
    *report_.mutable_rebuilt_folders() = own.rebuilt_folders();
    const absl::StatusOr<Sealed> sealed = trace_->Seal(record);
    if (!sealed.ok()) {
      // On a full disk, what it holds would only be in the way.
      trace_->Discard();
      return Fail(sealed.status());
    }
    report_.set_checkpoint_id(sealed->id);
    store_->Trim(KeepBytesOf(options_.policy));
  }

  // Whether what is at this path is kept.
  bool Covers(const std::string& path, bool removes) {
    const FileView::Place place = options_.files.view().PlaceOf(path);
    if (place.area != FileView::Area::kGrant ||
        place.grant->kind != PathGrant::Kind::kWrite ||
        place.grant->path != place.grant->source ||
        IsWithin(path, options_.files.state_folder()) ||
        (IsWithin(place.grant->path, "/dev") &&
         !IsWithin(place.grant->path, "/dev/shm"))) {
      return false;
    }
    if (const absl::string_view git =
            DotGitAround(path, options_.files.workspace());
        !git.empty() &&
        (IsGitIndexPath(path) || (removes && !path.ends_with(".lock")))) {
      rebuilt_.LearnTracked(git);
    }
    const std::string rebuilt(rebuilt_.Above(path, place.grant->path));
    if (rebuilt.empty()) return true;
    reply_.unnoticed = rebuilt;
    rebuilt_changed_.insert(rebuilt);
    if (trace_) trace_->NoteRebuilt(rebuilt);
    if (!removes && rebuilt_.GoesByTimes(rebuilt) && OpenStore().ok()) {
      store_->NoteBuild();
    }
    return false;
  }

  PathRole RoleAt(const std::string& path) const {
    return options_.role_at ? options_.role_at(path) : PathRole();
  }

  absl::StatusOr<Name*> See(const std::string& path) {
    RETURN_IF_ERROR(Open());
    const bool known = trace_->Knows(path);
    ASSIGN_OR_RETURN(Name* const name, trace_->See(path));
    if (name == nullptr) return SomebodyElseChangedIt();
    if (!known && name->has_original() && !IsFolder(name->now())) {
      NoteRole(RoleAt(path), *trace_->Edit(name->original()).mutable_before());
    }
    return name;
  }

  absl::Status Leave(const std::string& path) {
    ASSIGN_OR_RETURN(Name* const name, See(path));
    keeper_->KeepName(path, *name, false);
    return absl::OkStatus();
  }

  // It goes where no change is noticed.
  absl::Status LeaveWithAll(const std::string& top) {
    for (std::vector<std::string> pending = {top}; !pending.empty();) {
      const std::string path = std::move(pending.back());
      pending.pop_back();
      ASSIGN_OR_RETURN(Name* const name, See(path));
      keeper_->KeepName(path, *name, true);
      reply_.crosses |= HasOtherNames(name->now());
      if (!IsFolder(name->now())) continue;
      if (rebuilt_.Include(path)) {
        trace_->NoteRebuilt(path);
        continue;
      }
      ASSIGN_OR_RETURN(const auto entries, ListAt(path));
      for (const fs::ListedEntry& entry : entries) {
        pending.push_back(JoinPath(path, entry.name));
      }
    }
    return absl::OkStatus();
  }

  // After the names, in the journal.
  absl::Status BeginMove(const std::string& from, const std::string& to,
                         bool exchange) {
    ASSIGN_OR_RETURN(const State left, Inspect(from.empty() ? to : from));
    Move move;
    move.set_from(from);
    move.set_to(to);
    move.set_exchange(exchange);
    move.set_inode(left.inode());
    Flush();
    trace_->BeginMove(std::move(move));
    return absl::OkStatus();
  }

  // If so, `reply_` is decided.
  bool HasLostItsName(const Notice& notice) {
    const std::string& path =
        notice.kind == Kind::kLink ? notice.from : notice.path;
    if (!notice.file ||
        Inspect(path).value_or(State()).inode() == notice.file->id.inode)
      return false;
    reply_.proceed =
        notice.file->links == 0 ||
        (keeper_ &&
         keeper_->KeepNameless(notice.file->id, notice.kind == Kind::kWrite));
    return true;
  }

  absl::Status NoteLink(const Notice& notice, bool nameless) {
    const bool covers_new = Covers(notice.path, false);
    if (!nameless && Covers(notice.from, true)) {
      reply_.crosses = !covers_new;
      if (covers_new) RETURN_IF_ERROR(See(notice.from).status());
    }
    return covers_new ? See(notice.path).status() : absl::OkStatus();
  }

  absl::Status NoteMove(const Notice& notice) {
    const std::string& from = notice.from;
    const std::string& to = notice.path;
    const bool exchange = notice.kind == Kind::kExchange;
    const bool covers_from = Covers(from, true);
    const bool covers_to = Covers(to, false);
    if (!covers_from && !covers_to) return absl::OkStatus();
    const State moved = Inspect(from).value_or(State());
    const State replaced = Inspect(to).value_or(State());
    if (covers_from && (!Exists(moved) || IdOf(moved) == IdOf(replaced))) {
      return absl::OkStatus();
    }
    const bool into_rebuilt =
        !covers_to || (IsFolder(moved) && rebuilt_.MayBeOne(BaseName(to)) &&
                       !rebuilt_.Include(from));
    if (exchange &&
        (into_rebuilt || !covers_from || rebuilt_.MayBeOne(BaseName(from)))) {
      reply_.crosses = true;
      return absl::OkStatus();
    }
    const bool followed =
        covers_from && !into_rebuilt &&
        (exchange || IsFolder(moved) || !IsGuarded(RoleAt(from)));
    absl::Status noted = followed
                             ? NoteFollowedMove(from, to, exchange)
                             : NoteLooseMove(notice, covers_from, covers_to);
    if (IsFolder(moved)) rebuilt_.NoteMove(from, to);
    if (IsFolder(replaced) && exchange) rebuilt_.NoteMove(to, from);
    return noted;
  }

  absl::Status NoteFollowedMove(const std::string& from, const std::string& to,
                                bool exchange) {
    RETURN_IF_ERROR(See(from).status());
    RETURN_IF_ERROR(exchange ? See(to).status() : Leave(to));
    return BeginMove(from, to, exchange);
  }

  // As a removal at one end, and an addition at the other.
  absl::Status NoteLooseMove(const Notice& notice, bool covers_from,
                             bool covers_to) {
    if (covers_from) RETURN_IF_ERROR(LeaveWithAll(notice.from));
    if (!covers_to) return absl::OkStatus();
    RETURN_IF_ERROR(Leave(notice.path));
    return BeginMove("", notice.path, false);
  }

  absl::Status Note(const Notice& notice) {
    const std::string& path = notice.path;
    const bool nameless = HasLostItsName(notice);
    if (notice.kind != Kind::kRemove) rebuilt_.NoteChange(path);
    if (notice.kind == Kind::kLink) return NoteLink(notice, nameless);
    if (nameless) return absl::OkStatus();
    if (notice.kind >= Kind::kMove) return NoteMove(notice);
    if (!Covers(path, notice.kind == Kind::kRemove)) return absl::OkStatus();
    if (notice.kind == Kind::kMake) return See(path).status();
    if (notice.kind == Kind::kWrite || notice.kind == Kind::kMetadata) {
      ASSIGN_OR_RETURN(Name* const name, See(path));
      if (notice.kind == Kind::kWrite) {
        keeper_->KeepContent(path, *name);
      }
      return absl::OkStatus();
    }
    // `rm -f` of what is not there need not open a checkpoint.
    if (notice.kind == Kind::kRemove && !trace_ &&
        absl::IsNotFound(StatNoFollow(path).status())) {
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(Leave(path));
    return notice.kind == Kind::kArrive ? BeginMove("", path, false)
                                        : absl::OkStatus();
  }

  const Options options_;
  RebuiltFolders rebuilt_{options_.files, options_.policy};
  OpenFileList open_files_{options_.files};
  Handle lock_;
  // Its lock has been seen free since the last notice.
  bool rested_ = true;
  std::optional<Store> store_;
  std::optional<Trace> trace_;
  std::optional<Keeper> keeper_;
  uint64_t used_before_ = 0;
  absl::Time due_ = absl::InfiniteFuture();
  // Open for writing since before the last checkpoint was sealed.
  std::set<std::string> left_open_;

  // Since the last `Seal`.
  absl::Time since_ = FileTimeNow();
  std::set<std::string> rebuilt_changed_;
  v1::UndoReport report_;

  Reply reply_;
};

}  // namespace

std::unique_ptr<Recorder> Recorder::Create(Options options) {
  if (!options.policy.enabled()) return nullptr;
  return std::make_unique<TracingRecorder>(std::move(options));
}

}  // namespace bailiff::checkpoint
