#include "services/runner/guarded_stages.h"

#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/audit/audit_log.h"

namespace bailiff {

absl::StatusOr<std::unique_ptr<WorkspaceStages>> GuardedStages::StagesFor(
    const v1::RunRequest& request, const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(MaskIndex* const masks, engine_.Masks());
  return std::make_unique<WorkspaceStages>(WorkspaceStages{
      engine_.scope().files, engine_.scope().policy.settings().undo(),
      owner_key_, *masks, engine_.RedactorFor(request), stop});
}

absl::StatusOr<std::unique_ptr<WorkspaceStages>> GuardedStages::Permitted(
    const char* method, const std::stop_token& stop) const {
  v1::Operation operation;
  operation.set_method(method);
  RETURN_IF_ERROR(engine_.Permit(operation, stop));
  return StagesFor({}, stop);
}

absl::StatusOr<v1::Stage> GuardedStages::Get(const v1::GetStageRequest& request,
                                             std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  ASSIGN_OR_RETURN(const auto stages, Permitted("GetStage", call.stop()));
  return stages->Get(request);
}

absl::StatusOr<v1::ListStagesResponse> GuardedStages::List(
    const v1::ListStagesRequest&, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  ASSIGN_OR_RETURN(const auto stages, Permitted("ListStages", call.stop()));
  return stages->List();
}

absl::StatusOr<v1::ApplyStageResponse> GuardedStages::Apply(
    const v1::ApplyStageRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  ASSIGN_OR_RETURN(const auto stages, StagesFor({}, call.stop()));
  ASSIGN_OR_RETURN(const auto paths, stages->PathsOf(request));
  v1::Operation operation;
  operation.set_method("ApplyStage");
  for (const std::string& path : paths) operation.add_paths(ToValidUtf8(path));
  const absl::Status answer = engine_.Permit(operation, call.stop());
  std::optional<AuditTrail> trail;
  if (engine_.audit() != nullptr && !paths.empty()) {
    ASSIGN_OR_RETURN(
        trail, engine_.audit()->Decided(operation, answer, v1::GUARD_REFUSED));
  }
  RETURN_IF_ERROR(answer);
  absl::StatusOr<v1::ApplyStageResponse> response = stages->Apply(request);
  if (trail) {
    RETURN_IF_ERROR(trail->Ended(response.ok() && !response->applied()
                                     ? absl::AbortedError("it has conflicts")
                                     : response.status()));
  }
  return response;
}

absl::StatusOr<v1::DiscardStageResponse> GuardedStages::Discard(
    const v1::DiscardStageRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  ASSIGN_OR_RETURN(const auto stages, Permitted("DiscardStage", call.stop()));
  RETURN_IF_ERROR(stages->Discard(request.stage_id()));
  return v1::DiscardStageResponse();
}

}  // namespace bailiff
