#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "services/diff/sums.h"
#include "services/stages/apply.h"
#include "services/stages/choice.h"
#include "services/stages/describe.h"
#include "services/stages/files_at_start.h"
#include "services/stages/left_out.h"
#include "services/stages/scan.h"
#include "services/stages/stage_store.h"
#include "services/stages/workspace_stages.h"

namespace bailiff {
namespace stage {
namespace {

constexpr int kUsualPageSize = 1000;
constexpr size_t kDiffBytesInPage = size_t{16} << 20;

StageStore StoreOf(const WorkspaceStages& stages) {
  return {stages.files.records_folder(), stages.owner_key};
}

bool IsWritableFolder(const PathGrant& grant) {
  return grant.kind == PathGrant::Kind::kWrite && grant.directory;
}

// The runner that applies a stage may have another policy than its run had.
absl::Status CheckGranted(const Layers& layers, const FileAccess& files) {
  const Layer* checked = nullptr;
  for (const Change& change : layers.manifest.changes()) {
    const Layer& layer =
        layers.manifest.layers(static_cast<int>(change.layer()));
    if (std::exchange(checked, &layer) == &layer) continue;
    const auto& grants = files.widest_grants();
    if (std::ranges::none_of(grants, [&](const PathGrant& grant) {
          return IsWritableFolder(grant) && grant.path == layer.path() &&
                 grant.source == layer.source();
        })) {
      return absl::PermissionDeniedError(
          absl::StrCat("the stage changes ", layer.path(),
                       ", which this policy does not make writable"));
    }
  }
  return absl::OkStatus();
}

v1::Stage Summary(const StageFolder& folder, const Manifest& manifest) {
  v1::Stage summary;
  summary.set_id(folder.id);
  summary.set_created_us(manifest.created_us());
  summary.set_partly_applied(folder.IsBeingApplied());
  summary.set_change_count(manifest.changes_size());
  return summary;
}

// A stage's changes, each with where it stands now.
struct ReviewedStage {
  static absl::StatusOr<ReviewedStage> Of(const WorkspaceStages& stages,
                                          const StageFolder& folder) {
    ASSIGN_OR_RETURN(Manifest manifest, folder.ReadManifest());
    ASSIGN_OR_RETURN(Layers layers,
                     Layers::Open(folder.tree.path(), std::move(manifest)));
    RETURN_IF_ERROR(CheckGranted(layers, stages.files));
    ASSIGN_OR_RETURN(auto masks, stages.masks.Current());
    // An index's masks are always a whole snapshot.
    ChangeFilter filter(
        stages.files, static_cast<const workspace::Snapshot&>(*masks), layers);
    ASSIGN_OR_RETURN(std::vector<Standing> standings,
                     Review(layers, stages.files.workspace(), filter,
                            folder.IsBeingApplied(), stages.stop));
    return ReviewedStage{std::move(layers), std::move(standings),
                         std::move(masks)};
  }

  Layers layers;
  std::vector<Standing> standings;
  std::shared_ptr<const MaskSet> masks;
};

diff::Sums SumsOf(const WorkspaceStages& stages, const ReviewedStage& stage) {
  std::vector<diff::Summer::Change> all;
  for (int i = 0; i < stage.layers.manifest.changes_size(); ++i) {
    const Change& change = stage.layers.manifest.changes(i);
    all.push_back(
        {stage.layers.PathOf(change), KindOf(change),
         IsFolder(Exists(change.after()) ? change.after() : change.before()),
         stage.standings[i].blocked()});
  }
  return diff::Summer(stages.files).SumUp(all);
}

absl::StatusOr<v1::Stage> PageOf(const WorkspaceStages& stages,
                                 const StageFolder& folder,
                                 const v1::GetStageRequest& request) {
  ASSIGN_OR_RETURN(const auto stage, ReviewedStage::Of(stages, folder));
  const Describer describer{stage.layers, stages.files.workspace(),
                            stages.redactor};
  v1::Stage page = Summary(folder, stage.layers.manifest);
  const diff::Sums sums = SumsOf(stages, stage);
  page.mutable_sums()->Add(sums.all.begin(), sums.all.end());
  for (v1::ChangeSum& sum : *page.mutable_sums())
    stages.redactor.MaskFields(sum);
  uint64_t room = request.page_size() ? request.page_size() : kUsualPageSize;
  size_t diff_bytes = 0;
  for (uint64_t i = request.offset();
       i < page.change_count() && room > 0 && diff_bytes < kDiffBytesInPage;
       ++i, --room) {
    if (stages.stop.stop_requested()) return absl::CancelledError("cancelled");
    const Change& change = stage.layers.manifest.changes(static_cast<int>(i));
    v1::StagedChange& described = *page.add_changes();
    described = describer.Describe(change, stage.standings[i]);
    described.set_summed_under(stages.redactor.Mask(sums.Over(i)));
    if (!request.diff() || !described.refusal().empty()) continue;
    described.set_diff(describer.DiffOf(change));
    diff_bytes += described.diff().size();
  }
  return page;
}

// Counts the changes into the response, and returns those still to be made.
std::vector<const Change*> SortOut(const WorkspaceStages& stages,
                                   const ReviewedStage& stage,
                                   const std::vector<bool>& chosen,
                                   const std::string& id, bool retiring,
                                   v1::ApplyStageResponse& response) {
  const Describer describer{stage.layers, stages.files.workspace(),
                            stages.redactor};
  std::vector<const Change*> pending;
  for (int i = 0; i < stage.layers.manifest.changes_size(); ++i) {
    const Change& change = stage.layers.manifest.changes(i);
    if (!chosen[i]) continue;
    Standing standing = stage.standings[i];
    if (!standing.blocked()) {
      response.set_applied_count(response.applied_count() + 1);
      if (!standing.done) pending.push_back(&change);
      continue;
    }
    auto* list = response.mutable_refused();
    if (standing.refusal.empty()) {
      list = response.mutable_conflicts();
      response.set_conflict_count(response.conflict_count() + 1);
    } else {
      response.set_refused_count(response.refused_count() + 1);
    }
    if (list->size() >= kUsualPageSize) continue;
    if (retiring && Exists(change.after())) {
      absl::StrAppend(
          standing.refusal.empty() ? &standing.conflict : &standing.refusal,
          "; the run's version is kept at ",
          PlaceOfLeftOut(stages.files.records_folder(), id, change));
    }
    list->Add(describer.Describe(change, standing));
  }
  return pending;
}

void NoteSetAside(const WorkspaceStages& stages, const v1::Quarantined& file,
                  v1::ApplyStageResponse& response) {
  response.set_refused_count(response.refused_count() + 1);
  v1::StagedChange& change = *response.add_refused();
  change.set_kind(v1::StagedChange::ADDED);
  change.set_path(
      std::string(RelativeTo(file.path(), stages.files.workspace())));
  change.set_refusal(
      absl::StrCat(file.explanation(), "; it is now at ", file.moved_to()));
  stages.redactor.MaskFields(change);
}

class OverlaidRun final : public StagedRun {
 public:
  OverlaidRun(WorkspaceStages stages, StageFolder folder)
      : stages_(std::move(stages)), folder_(std::move(folder)) {
    manifest_.set_created_us(absl::ToUnixMicros(at_start_.began()));
  }
  ~OverlaidRun() override {
    if (!finished_) folder_.Remove().IgnoreError();
  }

  absl::Status AddLayer(const PathGrant& grant) {
    const std::string name = absl::StrCat(manifest_.layers_size());
    ASSIGN_OR_RETURN(const FileInfo top, StatNoFollow(grant.source));
    const std::string path = JoinPath(folder_.tree.path(), name);
    RETURN_IF_ERROR(fs::Directory::Make(path + "/work").status());
    ASSIGN_OR_RETURN(const auto upper, fs::Directory::Make(path + "/upper"));
    // The overlay's top shows the upper folder's mode.
    RETURN_IF_ERROR(upper.ChangeMode(".", (top.permissions & 0777) | 0700));
    Layer& layer = *manifest_.add_layers();
    layer.set_path(grant.path);
    layer.set_source(grant.source);
    layer.set_inode(grant.id.inode);
    overlays_[grant.path] = path;
    return at_start_.Add(grant.source, stages_.files.records_folder(),
                         stages_.stop);
  }

  const Overlays& overlays() const override { return overlays_; }

  absl::StatusOr<v1::Stage> Finish() override {
    // What a cancelled run has written is listed all the same.
    stages_.stop = {};
    ASSIGN_OR_RETURN(Layers layers,
                     Layers::Open(folder_.tree.path(), manifest_));
    RETURN_IF_ERROR(FindChanges(at_start_, layers));
    RETURN_IF_ERROR(folder_.WriteManifest(layers.manifest));
    absl::StatusOr<v1::Stage> page = PageOf(stages_, folder_, {});
    finished_ = page.ok();
    return page;
  }

 private:
  WorkspaceStages stages_;
  const StageFolder folder_;
  FilesAtStart at_start_;
  Manifest manifest_;
  Overlays overlays_;
  bool finished_ = false;
};

}  // namespace
}  // namespace stage

using stage::StageFolder;
using stage::StoreOf;

absl::Status WorkspaceStages::CheckPlatform() { return absl::OkStatus(); }

absl::StatusOr<std::unique_ptr<StagedRun>> WorkspaceStages::Begin(
    const std::vector<PathGrant>& grants) const {
  const stage::StageStore store = StoreOf(*this);
  store.Sweep();
  absl::StatusOr<StageFolder> folder = store.Add();
  if (!folder.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("a staged run needs a folder under $XDG_STATE_HOME: ",
                     folder.status().message()));
  }
  auto run = std::make_unique<stage::OverlaidRun>(*this, *std::move(folder));
  for (const PathGrant& grant : grants) {
    if (stage::IsWritableFolder(grant)) RETURN_IF_ERROR(run->AddLayer(grant));
  }
  return run;
}

absl::StatusOr<v1::Stage> WorkspaceStages::Get(
    const v1::GetStageRequest& request) const {
  ASSIGN_OR_RETURN(const StageFolder folder,
                   StoreOf(*this).Take(request.stage_id(), fs::Lock::kShared));
  return stage::PageOf(*this, folder, request);
}

absl::StatusOr<v1::ListStagesResponse> WorkspaceStages::List() const {
  const stage::StageStore store = StoreOf(*this);
  store.Sweep();
  v1::ListStagesResponse response;
  for (const std::string& id : store.Ids()) {
    const absl::StatusOr<StageFolder> folder =
        store.Take(id, fs::Lock::kShared);
    if (!folder.ok()) continue;
    const absl::StatusOr<stage::Manifest> manifest = folder->ReadManifest();
    if (absl::IsNotFound(manifest.status())) continue;
    // A damaged one is listed, so that it can be discarded.
    *response.add_stages() =
        stage::Summary(*folder, manifest.value_or(stage::Manifest()));
  }
  return response;
}

absl::StatusOr<std::vector<std::string>> WorkspaceStages::PathsOf(
    const v1::ApplyStageRequest& request) const {
  ASSIGN_OR_RETURN(const StageFolder folder,
                   StoreOf(*this).Take(request.stage_id(), fs::Lock::kShared));
  stage::Layers layers;
  ASSIGN_OR_RETURN(layers.manifest, folder.ReadManifest());
  std::vector<std::string> paths;
  ASSIGN_OR_RETURN(const auto chosen,
                   stage::Choose(layers, files.workspace(), request));
  for (int i = 0; i < layers.manifest.changes_size(); ++i) {
    if (chosen[i]) paths.push_back(layers.PathOf(layers.manifest.changes(i)));
  }
  return paths;
}

absl::StatusOr<v1::ApplyStageResponse> WorkspaceStages::Apply(
    const v1::ApplyStageRequest& request) const {
  const stage::StageStore store = StoreOf(*this);
  ASSIGN_OR_RETURN(const StageFolder folder,
                   store.Take(request.stage_id(), fs::Lock::kExclusive));
  ASSIGN_OR_RETURN(const auto turn, store.AwaitTurnToApply());
  ASSIGN_OR_RETURN(const auto reviewed,
                   stage::ReviewedStage::Of(*this, folder));
  v1::ApplyStageResponse response;
  ASSIGN_OR_RETURN(const auto chosen,
                   stage::Choose(reviewed.layers, files.workspace(), request));
  const bool whole = std::ranges::count(chosen, false) == 0;
  bool applying = true;
  std::vector<bool> applied(chosen.size());
  for (size_t i = 0; i < chosen.size(); ++i) {
    const stage::Standing& one = reviewed.standings[i];
    applied[i] = chosen[i] && !one.blocked();
    applying &= !chosen[i] || request.skip_conflicts() ||
                one.conflict.empty() || !one.refusal.empty();
  }
  const auto pending = stage::SortOut(*this, reviewed, chosen, folder.id,
                                      applying && whole, response);
  if (!applying) {
    response.clear_applied_count();
    return response;
  }

  // The quarantine has the last word, as after any run.
  ASSIGN_OR_RETURN(const auto watch, masks.Watch(reviewed.masks));
  const bool resuming = folder.IsBeingApplied();
  RETURN_IF_ERROR(folder.MarkBeingApplied());
  const auto recorder =
      checkpoint::Recorder::Create({files, undo, v1::Checkpoint::STAGE, [&] {
                                      return "stage apply " + folder.id;
                                    }});
  absl::Status status = stage::ApplyChanges(reviewed.layers, pending, folder.id,
                                            resuming, recorder.get(), stop);
  const auto set_aside = watch->Finish();
  status.Update(set_aside.status());
  if (recorder) recorder->Seal();
  if (status.ok() && !whole) {
    stage::Manifest rest = stage::Remainder(reviewed.layers.manifest, applied);
    response.set_remaining_count(rest.changes_size());
    status = folder.WriteManifest(rest);
    if (status.ok() && !resuming) status = folder.MarkNotBeingApplied();
  } else if (status.ok()) {
    status = stage::RetireStage(files.records_folder(), folder, reviewed.layers,
                                reviewed.standings);
  }
  if (!status.ok()) {
    return absl::Status(
        status.code(),
        absl::StrCat(redactor.Mask(status.message()), "; stage ", folder.id,
                     " is kept, and applying it again does the rest"));
  }
  for (const v1::Quarantined& file : *set_aside) {
    stage::NoteSetAside(*this, file, response);
  }
  response.set_applied(true);
  return response;
}

absl::Status WorkspaceStages::Discard(const std::string& id) const {
  ASSIGN_OR_RETURN(const StageFolder folder,
                   StoreOf(*this).Take(id, fs::Lock::kExclusive));
  if (folder.IsBeingApplied()) {
    const auto manifest = folder.ReadManifest().value_or(stage::Manifest());
    for (const stage::Layer& layer : manifest.layers()) {
      const auto top = stage::LayerFolder::Open(layer.source());
      if (top.ok()) stage::RemoveDrafts(*top, id).IgnoreError();
    }
  }
  return folder.Remove();
}

}  // namespace bailiff
