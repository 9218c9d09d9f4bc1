#ifndef BAILIFF_RUNNER_ENGINE_ADMISSION_H_
#define BAILIFF_RUNNER_ENGINE_ADMISSION_H_

#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "bailiff/plan.h"
#include "bailiff/runner.h"
#include "bailiff/v1/result.pb.h"
#include "policy/scope/scope.h"

namespace bailiff {

// Why a run ended, or never began.
struct Cause {
  v1::RunResult::Outcome outcome;
  v1::Reason reason;
  std::string message;

  static Cause Cancelled();
  void WriteTo(v1::RunResult& result) const;
};

// The result of a run that did not start.
v1::RunResult NotStarted(const Cause& cause, const v1::Plan& plan);

// The host's say in what happens, after the policy has had its own.
struct Admission {
  // Empty if the run may start.
  std::optional<Cause> Admit(const PlannedRun& run, const std::string& method,
                             const ApprovalCallback& approve,
                             const std::stop_token& stop) const;

  absl::Status Permit(const v1::Operation& operation,
                      const std::stop_token& stop) const;

  GuardCallback guard;
  absl::Duration guard_limit;
};

// Says why an ASK became a refusal. `answer` is empty if none came in time.
v1::Refusal Unapproved(v1::Refusal asked, bool somebody_to_ask,
                       const std::optional<absl::Status>& answer);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_ADMISSION_H_
