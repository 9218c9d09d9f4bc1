#include "runner/engine/admission.h"

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "runner/engine/host_call.h"

namespace bailiff {
namespace {

Cause RefusedFor(const v1::Refusal& refusal) {
  return {v1::RunResult::REFUSED, refusal.reason(), refusal.message()};
}

Cause NotFound(const PlannedRun& run) {
  return {v1::RunResult::NOT_FOUND, v1::PROGRAM_NOT_FOUND,
          EscapeForDisplay(absl::StrCat(
              run.missing_program, ": command not found",
              run.why_missing.empty() ? "" : ". ", run.why_missing))};
}

}  // namespace

Cause Cause::Cancelled() {
  return {v1::RunResult::CANCELLED, v1::CANCELLED_BY_HOST, "cancelled"};
}

void Cause::WriteTo(v1::RunResult& result) const {
  result.set_outcome(outcome);
  result.set_reason(reason);
  result.set_message(ToValidUtf8(message));
}

v1::RunResult NotStarted(const Cause& cause, const v1::Plan& plan) {
  v1::RunResult result;
  cause.WriteTo(result);
  *result.mutable_plan() = plan;
  return result;
}

v1::Refusal Unapproved(v1::Refusal asked, bool somebody_to_ask,
                       const std::optional<absl::Status>& answer) {
  absl::string_view why = "there is nobody to ask";
  asked.set_reason(v1::NOBODY_TO_ASK);
  if (answer) {
    why = answer->message();
    asked.set_reason(v1::APPROVAL_DECLINED);
  } else if (somebody_to_ask) {
    why = "no answer came in time";
    asked.set_reason(v1::APPROVAL_TIMED_OUT);
  }
  absl::StrAppend(asked.mutable_message(), ", and ", why);
  return asked;
}

absl::Status Admission::Permit(const v1::Operation& operation,
                               const std::stop_token& stop) const {
  if (stop.stop_requested()) return absl::CancelledError("cancelled");
  if (!guard) return absl::OkStatus();
  const std::optional<absl::Status> answer =
      HostCall([guard = guard, operation](std::stop_token token) {
        return guard(operation, std::move(token));
      }).Wait(guard_limit, stop);
  if (stop.stop_requested()) return absl::CancelledError("cancelled");
  if (answer && answer->ok()) return absl::OkStatus();
  return absl::PermissionDeniedError(
      answer ? absl::StrCat("the host's guard refused: ", answer->message())
             : "the host's guard did not answer in time");
}

std::optional<Cause> Admission::Admit(const PlannedRun& run,
                                      const std::string& method,
                                      const ApprovalCallback& approve,
                                      const std::stop_token& stop) const {
  const v1::Plan& plan = run.plan;
  if (plan.verdict() != v1::ALLOW && plan.verdict() != v1::ASK) {
    return RefusedFor(plan.refusal());
  }
  if (!run.missing_program.empty()) return NotFound(run);

  v1::Operation operation;
  if (guard) {
    operation.set_method(method);
    *operation.mutable_plan() = plan;
  }
  if (const absl::Status permit = Permit(operation, stop); !permit.ok()) {
    if (absl::IsCancelled(permit)) return Cause::Cancelled();
    return Cause{v1::RunResult::REFUSED, v1::GUARD_REFUSED,
                 std::string(permit.message())};
  }

  if (plan.verdict() == v1::ALLOW) return std::nullopt;
  if (!approve) return RefusedFor(Unapproved(plan.refusal(), false, {}));
  v1::ApprovalRequest question;
  *question.mutable_plan() = plan;
  const std::optional<absl::Status> answer =
      HostCall(AskFor(approve, std::move(question)))
          .Wait(LimitInMilliseconds(plan.limits().approval_timeout_ms()), stop);
  if (stop.stop_requested()) return Cause::Cancelled();
  if (answer && answer->ok()) return std::nullopt;
  return RefusedFor(Unapproved(plan.refusal(), true, answer));
}

}  // namespace bailiff
