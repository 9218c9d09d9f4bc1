#include "services/residents/guarded_residents.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/clock.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/audit/audit_log.h"
#include "runner/engine/host_call.h"
#include "services/residents/grants.h"
#include "services/residents/remote_run.h"

namespace bailiff::residents {

absl::Status GuardedResidents::Permit(const char* method,
                                      const std::stop_token& stop) {
  v1::Operation operation;
  operation.set_method(method);
  return engine_.Permit(operation, stop);
}

absl::StatusOr<v1::ListResidentsResponse> GuardedResidents::List(
    const v1::ListResidentsRequest&, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  RETURN_IF_ERROR(Permit("ListResidents", call.stop()));
  RETURN_IF_ERROR(directory_.CheckPlatform());
  v1::ListResidentsResponse response;
  for (const std::string& name : directory_.Names()) {
    const absl::StatusOr<Reply> reply =
        directory_.Ask(name, Call(), call.stop());
    if (absl::IsNotFound(reply.status()) || absl::IsUnavailable(reply.status()))
      continue;
    RETURN_IF_ERROR(reply.status());
    *response.add_residents() = reply->resident();
  }
  return response;
}

absl::StatusOr<v1::Resident> GuardedResidents::Stop(
    const v1::StopResidentRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  RETURN_IF_ERROR(Permit("StopResident", call.stop()));
  Call order;
  order.set_stop(true);
  ASSIGN_OR_RETURN(const Reply reply,
                   directory_.Ask(request.name(), order, call.stop()));
  return reply.resident();
}

absl::StatusOr<v1::Resident> GuardedResidents::Widen(
    const char* method, const std::string& name, const WidenCall& widen,
    const ApprovalCallback* approve, const std::stop_token& stop) {
  // The resident knows its own ceilings, and not the caller's.
  if (!engine_.scope().policy.ceilings().empty()) {
    v1::Guarantees best;
    best.set_level(v1::FULL);
    RETURN_IF_ERROR(
        ScopeWith(engine_.scope(), widen, best, "the grant").status());
  }
  Call order;
  *order.mutable_widen() = widen;
  // Nobody is asked about what cannot be done.
  order.mutable_widen()->set_trial(true);
  RETURN_IF_ERROR(directory_.Ask(name, order, stop).status());
  order.mutable_widen()->set_trial(false);

  v1::ApprovalRequest question;
  v1::Operation& operation = *question.mutable_operation();
  operation.set_method(method);
  operation.set_resident(name);
  for (std::string& line : LinesOf(widen)) operation.add_paths(std::move(line));
  const absl::Status permitted = engine_.Permit(operation, stop);
  std::optional<AuditTrail> trail;
  if (engine_.audit() != nullptr) {
    ASSIGN_OR_RETURN(
        trail, engine_.audit()->Decided(operation, permitted, v1::GUARD_REFUSED,
                                        approve != nullptr));
  }
  RETURN_IF_ERROR(permitted);
  absl::StatusOr<Reply> reply = absl::PermissionDeniedError(
      "a grant needs approval, and there is nobody to ask");
  if (approve != nullptr && *approve) {
    reply = absl::PermissionDeniedError("the grant was not approved");
  }
  if (approve == nullptr ||
      (*approve &&
       HostCall(AskFor(trail ? trail->Recording(*approve) : *approve, question))
           .Wait(LimitInMilliseconds(engine_.scope()
                                         .policy.settings()
                                         .limits()
                                         .approval_timeout_ms()),
                 stop)
           .value_or(absl::CancelledError(""))
           .ok())) {
    reply = directory_.Ask(name, order, stop);
  }
  if (trail) RETURN_IF_ERROR(trail->Ended(reply.status()));
  RETURN_IF_ERROR(reply.status());
  return reply->resident();
}

absl::StatusOr<v1::Resident> GuardedResidents::Allow(
    const v1::WidenResidentRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  WidenCall widen;
  *widen.mutable_grant() = request.grant();
  return Widen("AllowInResident", request.name(), widen, nullptr, call.stop());
}

absl::StatusOr<v1::Resident> GuardedResidents::Ask(
    const v1::WidenResidentRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  WidenCall widen;
  *widen.mutable_grant() = request.grant();
  return Widen("AskForGrant", request.name(), widen, &approve_, call.stop());
}

absl::StatusOr<v1::PortMapping> GuardedResidents::Publish(
    const v1::PublishResidentRequest& request, std::stop_token stop) {
  const CallRegistry::Call call(calls_, stop);
  WidenCall widen;
  v1::PortMapping& wanted = *widen.mutable_publish();
  wanted.set_inside(request.port());
  wanted.set_host(request.has_host_port() ? request.host_port()
                                          : request.port());
  ASSIGN_OR_RETURN(
      const v1::Resident resident,
      Widen("PublishResident", request.name(), widen, nullptr, call.stop()));
  for (const v1::PortMapping& port : resident.published_ports()) {
    if (port.inside() == wanted.inside() &&
        (wanted.host() == 0 || port.host() == wanted.host())) {
      return port;
    }
  }
  return absl::AbortedError("the port was closed again");
}

void GuardedResidents::AskAboutBlocked(const std::string& name,
                                       const ApprovalCallback& approve,
                                       const std::stop_token& stop,
                                       v1::RunResult& result) {
  WidenCall widen;
  *widen.mutable_grant() = GrantToMend(result);
  if (widen.grant().ByteSizeLong() == 0) return;
  const absl::Status granted =
      Widen("AskForGrant", name, widen, &approve, stop).status();
  result.add_notes(ToValidUtf8(
      granted.ok() ? absl::StrCat("the resident now has ",
                                  absl::StrJoin(LinesOf(widen), " "),
                                  ". Run the command again")
                   : std::string(granted.message())));
}

absl::StatusOr<v1::RunResult> GuardedResidents::Run(
    const v1::RunRequest& request, Execution execution) {
  const std::stop_token stop = execution.stop;
  const ApprovalCallback approve =
      execution.approve ? execution.approve : approve_;
  Booking booking;
  const absl::StatusOr<PlannedRun> run =
      directory_.Plan(request, {}, stop, booking);
  if (absl::IsCancelled(run.status())) {
    v1::RunResult cancelled;
    cancelled.set_outcome(v1::RunResult::CANCELLED);
    cancelled.set_reason(v1::CANCELLED_BY_HOST);
    cancelled.set_message("cancelled");
    return cancelled;
  }
  RETURN_IF_ERROR(run.status());
  if (std::optional<v1::RunResult> refused =
          engine_.Admit(*run, "Run", stop, approve)) {
    refused->mutable_notes()->MergeFrom(booking.ticket.notes());
    engine_.RedactorFor(request).MaskFields(*refused);
    return *std::move(refused);
  }
  engine_.HandOverSecrets(*run, stop);
  execution.approve = approve;
  ASSIGN_OR_RETURN(v1::RunResult result,
                   Execute(std::move(booking), *run, std::move(execution)));
  if (request.ask_if_blocked())
    AskAboutBlocked(request.resident(), approve, stop, result);
  return result;
}

}  // namespace bailiff::residents
