#include "services/runner/guarded_history.h"

#include <optional>
#include <vector>

#include "base/clock.h"
#include "base/status_macros.h"
#include "runner/audit/audit_log.h"
#include "runner/engine/host_call.h"
#include "services/history/workspace_history.h"

namespace bailiff {
namespace {

absl::Status PermitMethod(Engine& engine, const char* method,
                          const std::stop_token& stop) {
  v1::Operation operation;
  operation.set_method(method);
  return engine.Permit(operation, stop);
}

template <typename Act>
auto WithHistory(Engine& engine, const std::stop_token& stop, Act act)
    -> decltype(act(std::declval<const WorkspaceHistory&>())) {
  ASSIGN_OR_RETURN(MaskIndex* const masks, engine.Masks());
  const Scope& scope = engine.scope();
  const WorkspaceHistory history{scope.files, scope.policy.settings().undo(),
                                 *masks, engine.RedactorFor({}), stop};
  auto response = act(history);
  if (!response.ok()) return history.redactor.MaskStatus(response.status());
  history.redactor.MaskFields(*response);
  return response;
}

absl::Status AwaitApproval(const Engine& engine,
                           const ApprovalCallback& approve,
                           const v1::Operation& operation,
                           const std::stop_token& stop) {
  std::optional<absl::Status> answer;
  if (approve) {
    v1::ApprovalRequest question;
    *question.mutable_operation() = operation;
    const v1::Limits& limits = engine.scope().policy.settings().limits();
    answer = HostCall(AskFor(approve, std::move(question)))
                 .Wait(LimitInMilliseconds(limits.approval_timeout_ms()), stop);
  }
  if (stop.stop_requested()) return absl::CancelledError("cancelled");
  if (answer && answer->ok()) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      "taking back needs the user's approval, and ",
      !approve ? "there is nobody to ask"
      : answer ? "it was not given"
               : "no answer came in time",
      ". They can run `bailiff ",
      operation.method() == "Redo" ? "redo" : "undo", "` themselves"));
}

}  // namespace

absl::StatusOr<v1::ListHistoryResponse> GuardedHistory::List(
    const v1::ListHistoryRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  RETURN_IF_ERROR(PermitMethod(engine_, "ListHistory", call.stop()));
  return WithHistory(engine_, call.stop(), [&](const auto& history) {
    return history.List(request);
  });
}

absl::StatusOr<v1::Checkpoint> GuardedHistory::Get(
    const v1::GetCheckpointRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  RETURN_IF_ERROR(PermitMethod(engine_, "GetCheckpoint", call.stop()));
  return WithHistory(engine_, call.stop(),
                     [&](const auto& history) { return history.Get(request); });
}

absl::StatusOr<v1::Checkpoint> GuardedHistory::Mark(
    const v1::MarkRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  RETURN_IF_ERROR(PermitMethod(engine_, "Mark", call.stop()));
  return WithHistory(engine_, call.stop(), [&](const auto& history) {
    return history.Mark(request);
  });
}

absl::StatusOr<v1::UndoResponse> GuardedHistory::Turn(
    const v1::UndoRequest& request, bool redo, const std::stop_token& stop) {
  const char* const method = redo ? "Redo" : "Undo";
  bool asked = false;
  std::vector<AuditTrail> trails;
  const auto permit = [&](v1::Operation operation) -> absl::Status {
    asked = true;
    engine_.RedactorFor({}).MaskFields(operation);
    const absl::Status answer = engine_.Permit(operation, stop);
    ApprovalCallback approve = approve_;
    // The engine has recorded an operation that has no paths.
    if (engine_.audit() != nullptr && !operation.paths().empty()) {
      ASSIGN_OR_RETURN(
          const AuditTrail trail,
          engine_.audit()->Decided(operation, answer, v1::GUARD_REFUSED,
                                   request.ask()));
      if (answer.ok()) trails.push_back(trail);
      approve = trail.Recording(approve);
    }
    RETURN_IF_ERROR(answer);
    return request.ask() ? AwaitApproval(engine_, approve, operation, stop)
                         : absl::OkStatus();
  };
  absl::StatusOr<v1::UndoResponse> response = WithHistory(
      engine_, stop,
      [&](const auto& history) { return history.Turn(request, redo, permit); });
  // Nothing has changed, but the answer tells of files.
  if (!asked) RETURN_IF_ERROR(PermitMethod(engine_, method, stop));
  for (const AuditTrail& trail : trails) {
    RETURN_IF_ERROR(trail.Ended(response.ok() && !response->done()
                                    ? absl::AbortedError("it has conflicts")
                                    : response.status()));
  }
  return response;
}

absl::StatusOr<v1::UndoResponse> GuardedHistory::Undo(
    const v1::UndoRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  return Turn(request, false, call.stop());
}

absl::StatusOr<v1::UndoResponse> GuardedHistory::Redo(
    const v1::UndoRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  return Turn(request, true, call.stop());
}

}  // namespace bailiff
