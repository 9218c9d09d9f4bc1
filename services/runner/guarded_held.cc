#include "services/runner/guarded_held.h"

#include <optional>
#include <string>

#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/audit/audit_log.h"
#include "services/held/workspace_held.h"

namespace bailiff {
namespace {

template <typename Response, typename Act>
absl::StatusOr<Response> WithHeld(Engine& engine, const std::stop_token& stop,
                                  Act act) {
  ASSIGN_OR_RETURN(MaskIndex* const masks, engine.Masks());
  const WorkspaceHeld held{engine.scope().files, *masks, engine.RedactorFor({}),
                           stop};
  absl::StatusOr<Response> response = act(held);
  if (response.ok()) return response;
  return held.redactor.MaskStatus(response.status());
}

// For a method that changes nothing.
template <typename Response, typename Act>
absl::StatusOr<Response> LookAtHeld(Engine& engine, const char* method,
                                    const std::stop_token& stop, Act act) {
  v1::Operation operation;
  operation.set_method(method);
  RETURN_IF_ERROR(engine.Permit(operation, stop));
  return WithHeld<Response>(engine, stop, act);
}

// The guard and the audit log get every path.
template <typename Response, typename Request>
absl::StatusOr<Response> DecideOnHeld(
    Engine& engine, v1::Operation operation, const Request& request,
    const std::stop_token& stop,
    absl::StatusOr<Response> (WorkspaceHeld::*decide)(
        const Request&, const WorkspaceHeld::Paths&) const) {
  return WithHeld<Response>(
      engine, stop, [&](const WorkspaceHeld& held) -> absl::StatusOr<Response> {
        const auto paths = held.PathsOf(request.path());
        for (const std::string& path : paths.value_or(WorkspaceHeld::Paths())) {
          operation.add_paths(ToValidUtf8(PathForUser(path)));
        }
        const absl::Status answer = engine.Permit(operation, stop);
        std::optional<AuditTrail> trail;
        if (engine.audit() != nullptr && paths.ok()) {
          ASSIGN_OR_RETURN(trail, engine.audit()->Decided(operation, answer,
                                                          v1::GUARD_REFUSED));
        }
        RETURN_IF_ERROR(answer);
        RETURN_IF_ERROR(paths.status());
        absl::StatusOr<Response> response = (held.*decide)(request, *paths);
        if (trail) RETURN_IF_ERROR(trail->Ended(response.status()));
        return response;
      });
}

}  // namespace

absl::StatusOr<v1::ListHeldResponse> GuardedHeld::List(
    const v1::ListHeldRequest&, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  return LookAtHeld<v1::ListHeldResponse>(
      engine_, "ListHeld", call.stop(),
      [](const WorkspaceHeld& held) { return held.List(); });
}

absl::StatusOr<v1::ShowHeldResponse> GuardedHeld::Show(
    const v1::ShowHeldRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  return LookAtHeld<v1::ShowHeldResponse>(
      engine_, "ShowHeld", call.stop(),
      [&](const WorkspaceHeld& held) { return held.Show(request); });
}

absl::StatusOr<v1::AcceptHeldResponse> GuardedHeld::Accept(
    const v1::AcceptHeldRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  v1::Operation operation;
  operation.set_method("AcceptHeld");
  operation.set_overwrite(request.overwrite());
  return DecideOnHeld(engine_, operation, request, call.stop(),
                      &WorkspaceHeld::Accept);
}

absl::StatusOr<v1::DiscardHeldResponse> GuardedHeld::Discard(
    const v1::DiscardHeldRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  v1::Operation operation;
  operation.set_method("DiscardHeld");
  return DecideOnHeld(engine_, operation, request, call.stop(),
                      &WorkspaceHeld::Discard);
}

}  // namespace bailiff
