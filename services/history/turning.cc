// An undo or a redo, from the request to the last step.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/checkpoints/open_files.h"
#include "services/history/listing.h"
#include "services/history/steps.h"
#include "services/history/timeline.h"
#include "services/history/workspace_history.h"

namespace bailiff {
namespace checkpoint {
namespace {

constexpr int kMostConflictsListed = 1000;

class Turning {
 public:
  Turning(const WorkspaceHistory& history, const v1::UndoRequest& request,
          bool redo)
      : history_(history),
        files_(history.files),
        request_(request),
        redo_(redo) {}

  absl::StatusOr<v1::UndoResponse> Run(WorkspaceHistory::Permit permit) {
    RETURN_IF_ERROR(Lock());
    if (line_->turn()) {
      const bool asked_for =
          line_->turn()->redo() == redo_ && request_.to().empty();
      RETURN_IF_ERROR(Resume(permit));
      if (asked_for || request_.dry_run()) return Respond(!request_.dry_run());
    }
    absl::StatusOr<std::vector<std::string>> ids =
        line_->Stretch(request_.to(), redo_);
    if (response_.resumed() && absl::IsFailedPrecondition(ids.status())) {
      return Respond(true);
    }
    RETURN_IF_ERROR(ids.status());
    // Nobody is asked about what would not be done.
    if (request_.dry_run() || request_.ask()) {
      RETURN_IF_ERROR(Foresee(*ids));
      if (request_.dry_run() || IsStopped()) return Decline();
    }
    RETURN_IF_ERROR(Ask(permit, *ids, redo_));
    if (line_->turn() || line_->Stretch(request_.to(), redo_) != ids) {
      return ChangedMeanwhile();
    }
    RETURN_IF_ERROR(Foresee(*ids));
    if (IsStopped()) return Decline();
    checkpoint::Turn turn;
    turn.set_version(kStoreVersion);
    turn.set_redo(redo_);
    turn.set_skip_conflicts(request_.skip_conflicts());
    turn.mutable_ids()->Add(ids->begin(), ids->end());
    RETURN_IF_ERROR(TakeAll(std::move(turn)));
    return Respond(true);
  }

 private:
  // A checkpoint with its plan.
  struct Planned {
    Loaded loaded;
    TurnPlan plan;
    std::unique_ptr<Vetting> vetting;
  };

  static absl::Status ChangedMeanwhile() {
    return absl::AbortedError(
        "the history changed while the host was asked, so nothing was done");
  }

  // Commands wait at their next change for as long as this holds.
  absl::Status Lock() {
    ASSIGN_OR_RETURN(line_,
                     Timeline::Open(files_, rebuilt_, fs::Lock::kExclusive));
    lock_ = fs::File(workspace::OpenChangeLock(files_));
    while (lock_.handle().valid() && !lock_.TryLock()) {
      if (history_.stop.stop_requested()) {
        return absl::CancelledError("cancelled");
      }
      absl::SleepFor(absl::Milliseconds(1));
    }
    if (judge_) return judge_->CatchUp();
    ASSIGN_OR_RETURN(auto found, history_.masks.Current());
    judge_.emplace(files_, history_.masks, std::move(found));
    return absl::OkStatus();
  }

  absl::Status Ask(WorkspaceHistory::Permit permit, const auto& ids,
                   bool redo) {
    v1::Operation operation;
    operation.set_method(redo ? "Redo" : "Undo");
    std::set<std::string> paths;
    for (const std::string& id : ids) {
      ASSIGN_OR_RETURN(const Loaded one, line_->Find(id));
      operation.add_checkpoints(absl::StrCat(id, " ", one.record.label()));
      for (const Item& item : one.record.items()) {
        paths.insert({item.before_path(), item.after_path()});
      }
    }
    paths.erase("");
    for (const std::string& path : paths)
      operation.add_paths(ToValidUtf8(path));
    lock_ = fs::File();
    line_.reset();
    RETURN_IF_ERROR(permit(operation));
    return Lock();
  }

  absl::StatusOr<Planned> Plan(const std::string& id, bool redo,
                               bool more_follow, PlannedTree& tree) {
    ASSIGN_OR_RETURN(Loaded loaded, line_->Find(id));
    auto vetting = std::make_unique<Vetting>(files_, *judge_);
    const std::string folder = line_->store().PathOf(loaded.sealed);
    ASSIGN_OR_RETURN(TurnPlan plan,
                     PlanTurn({files_, rebuilt_, *vetting, folder, redo,
                               more_follow, history_.stop},
                              loaded.record, tree));
    return Planned{std::move(loaded), std::move(plan), std::move(vetting)};
  }

  void AddConflicts(const Record& record, const std::vector<Conflict>& all,
                    v1::UndoResponse& response) const {
    std::map<std::string, const Conflict*> by_path;
    for (const Conflict& one : all) {
      by_path.emplace(ChangeOf(record.items(one.item)).path(), &one);
    }
    response.set_conflict_count(response.conflict_count() + by_path.size());
    if (all.empty()) return;
    const std::vector<ListedChange> changes = ChangesOf(record);
    for (const Conflict& one : all) {
      const std::string path = ChangeOf(record.items(one.item)).path();
      if (by_path[path] != &one) continue;
      if (response.conflicts_size() == kMostConflictsListed) break;
      v1::StagedChange& listed = *response.add_conflicts();
      listed = Describe(files_, *std::ranges::lower_bound(changes, path, {},
                                                          &ListedChange::path));
      listed.set_conflict(ToValidUtf8(one.why));
    }
  }

  // Plans the whole stretch, so that a conflict at its end changes nothing.
  absl::Status Foresee(const std::vector<std::string>& ids) {
    foreseen_.Clear();
    PlannedTree tree;
    for (const std::string& id : ids) {
      ASSIGN_OR_RETURN(Planned one, Plan(id, redo_, id != ids.back(), tree));
      *foreseen_.add_checkpoints() = line_->Summary(one.loaded);
      AddConflicts(one.loaded.record, one.plan.conflicts, foreseen_);
      if (id == ids.front()) first_ = std::move(one);
    }
    return absl::OkStatus();
  }

  bool IsStopped() const {
    return foreseen_.conflict_count() > 0 && !request_.skip_conflicts();
  }

  v1::UndoResponse Decline() {
    foreseen_.set_resumed(response_.resumed());
    response_ = std::move(foreseen_);
    return Respond(false);
  }

  absl::Status Resume(WorkspaceHistory::Permit permit) {
    const checkpoint::Turn turn = *line_->turn();
    if (request_.dry_run()) {
      for (const std::string& id : turn.ids()) {
        ASSIGN_OR_RETURN(const Loaded one, line_->Find(id));
        *response_.add_checkpoints() = line_->Summary(one);
      }
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(Ask(permit, turn.ids(), turn.redo()));
    if (!line_->turn() ||
        line_->turn()->SerializeAsString() != turn.SerializeAsString()) {
      return ChangedMeanwhile();
    }
    response_.set_resumed(true);
    return TakeAll(turn);
  }

  // Puts the plan of the turn's first checkpoint on the disk.
  absl::StatusOr<Loaded> Begin(checkpoint::Turn& turn) {
    if (!first_) {
      RETURN_IF_ERROR(judge_->CatchUp());
      PlannedTree tree;
      ASSIGN_OR_RETURN(first_, Plan(turn.ids(0), turn.redo(), false, tree));
    }
    Planned one = *std::exchange(first_, std::nullopt);
    if (!one.plan.conflicts.empty() && !turn.skip_conflicts()) {
      RETURN_IF_ERROR(line_->SaveTurn({}));
      return absl::AbortedError(absl::StrCat(
          "it stopped before checkpoint ", turn.ids(0), ", since ",
          ListedPath(files_, ChangeOf(one.loaded.record.items(
                                          one.plan.conflicts[0].item))
                                 .path()),
          " has come to conflict"));
    }
    AddConflicts(one.loaded.record, one.plan.conflicts, response_);
    RETURN_IF_ERROR(one.vetting->Prepare());
    const std::string folder = line_->store().PathOf(one.loaded.sealed);
    const Record& record = one.loaded.record;
    for (const checkpoint::Turn::Step& step : one.plan.steps) {
      one.vetting->Prepare({record.items(static_cast<int>(step.item())), folder,
                            turn.redo(), step.in_place()});
    }
    RETURN_IF_ERROR(line_->store().Write(folder, record));
    turn.mutable_steps()->Add(one.plan.steps.begin(), one.plan.steps.end());
    RETURN_IF_ERROR(line_->SaveTurn(turn));
    return std::move(one.loaded);
  }

  // Commands may have run since the plan was made.
  absl::Status VetAgain(checkpoint::Turn& turn, const Record& record,
                        const std::string& folder) {
    Vetting vetting(files_, *judge_);
    for (checkpoint::Turn::Step& step : *turn.mutable_steps()) {
      const Passage way{record.items(static_cast<int>(step.item())), folder,
                        turn.redo(), step.in_place()};
      const bool from_slot =
          way.in_place || (way.puts() && !IsFolder(way.to()));
      const std::string waiting = from_slot || !way.carries() ? way.to_slot()
                                  : way.item.set_aside()
                                      ? way.Slot(Side::kAside)
                                      : step.parked();
      const bool waits = Exists(Inspect(waiting).value_or(State()));
      if (step.skipped() ||
          (turn.taken() && (from_slot || way.carries()) && !waits))
        continue;
      PlannedTree tree;
      if (waits && !from_slot && way.carries())
        tree.Put(way.source(), {{"", {waiting}}});
      const std::string why = vetting.RefusalOf(way, tree);
      if (why.empty()) continue;
      if (!turn.skip_conflicts() && !request_.skip_conflicts()) {
        return absl::AbortedError(absl::StrCat(
            ListedPath(files_, way.any_path()), " now conflicts: ", why,
            ". Put that right, or add --skip-conflicts"));
      }
      step.set_skipped(true);
    }
    return vetting.Prepare();
  }

  absl::Status TakeFirst(checkpoint::Turn& turn) {
    const bool resuming = !turn.steps().empty();
    ASSIGN_OR_RETURN(Loaded one,
                     resuming ? line_->Find(turn.ids(0)) : Begin(turn));
    for (const checkpoint::Turn::Step& step : turn.steps()) {
      if (std::cmp_greater_equal(step.item(), one.record.items_size())) {
        return absl::DataLossError("the record of the undo is damaged");
      }
    }
    const Store& store = line_->store();
    const std::string folder = store.PathOf(one.sealed);
    if (resuming) RETURN_IF_ERROR(VetAgain(turn, one.record, folder));
    // Such a build would go on using what it made of the other content.
    const bool built =
        store.LastBuild() >= absl::FromUnixMicros(one.record.began_us());
    ASSIGN_OR_RETURN(const std::vector<Conflict> late,
                     TakeSteps({store, folder, resuming, built, history_.stop},
                               turn, one.record));
    AddConflicts(one.record, late, response_);
    RETURN_IF_ERROR(line_->NoteTurned(one, turn.redo()));
    turn.mutable_ids()->DeleteSubrange(0, 1);
    turn.clear_steps();
    turn.clear_taken();
    RETURN_IF_ERROR(line_->SaveTurn(turn));
    *response_.add_checkpoints() = line_->Summary(one);
    return absl::OkStatus();
  }

  absl::Status TakeAll(checkpoint::Turn turn) {
    absl::Status status;
    while (status.ok() && !turn.ids().empty()) status = TakeFirst(turn);
    if (status.ok() || !line_->turn()) return status;
    return {status.code(),
            absl::StrCat(status.message(), ". Nothing is lost, and `bailiff ",
                         turn.redo() ? "redo" : "undo", "` does the rest")};
  }

  v1::UndoResponse Respond(bool done) {
    response_.set_done(done);
    for (const auto& [id, header] : line_->running()) {
      response_.add_running(header.label());
    }
    for (const std::string& path : ListedOpenFiles(files_)) {
      if (response_.not_covered_size() < kMostConflictsListed &&
          IsBeingWritten(path)) {
        response_.add_not_covered(ListedPath(files_, path));
      }
    }
    return std::move(response_);
  }

  const WorkspaceHistory& history_;
  const FileAccess& files_;
  const v1::UndoRequest& request_;
  const bool redo_;
  RebuiltFolders rebuilt_{files_, history_.policy};
  std::optional<Timeline> line_;
  fs::File lock_;
  std::optional<workspace::ChangeJudge> judge_;

  v1::UndoResponse foreseen_;
  // It was planned on the files as they are.
  std::optional<Planned> first_;
  v1::UndoResponse response_;
};

}  // namespace
}  // namespace checkpoint

absl::StatusOr<v1::UndoResponse> WorkspaceHistory::Turn(
    const v1::UndoRequest& request, bool redo, Permit permit) const {
  return checkpoint::Turning(*this, request, redo).Run(permit);
}

}  // namespace bailiff
