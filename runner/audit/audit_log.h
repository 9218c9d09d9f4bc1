#ifndef BAILIFF_RUNNER_AUDIT_AUDIT_LOG_H_
#define BAILIFF_RUNNER_AUDIT_AUDIT_LOG_H_

// Writes a policy's audit log. What could not be recorded must not go ahead, so
// no status from here may be ignored. Both classes are cheap to copy, and safe
// to share between threads.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "bailiff/runner.h"
#include "bailiff/v1/request.pb.h"
#include "bailiff/v1/result.pb.h"
#include "base/exec_attempt.h"
#include "policy/scope/scope.h"

namespace bailiff {
namespace audit {
struct Writer;
}  // namespace audit

// The lines that follow one decision.
class AuditTrail {
 public:
  // `approve`, with each answer recorded. A yes that cannot be is a no.
  ApprovalCallback Recording(ApprovalCallback approve) const;

  // Before the program starts. `refusal` is empty if it is allowed.
  absl::Status Exec(const ExecAttempt& attempt,
                    const v1::Refusal& refusal) const;

  // Before an HTTP request goes on, with the credentials of these variables.
  absl::Status Request(const v1::Violation& request,
                       const std::vector<std::string>& credentials) const;

  // Before the user's key is used, or when it is not.
  absl::Status Signature(v1::Verdict verdict, const std::string& message) const;

  // The violations and the outcome, also of a request that never started. If
  // they cannot be written, the result's outcome becomes ABORTED.
  void Ended(v1::RunResult& result) const;
  // The violations of processes that have outlived their command's outcome.
  void Continued(const v1::RunResult& news) const;
  // The outcome of an operation, or of a run that Bailiff itself failed at.
  absl::Status Ended(const absl::Status& outcome) const;

 private:
  friend class AuditLog;
  explicit AuditTrail(std::shared_ptr<const audit::Writer> writer)
      : writer_(std::move(writer)) {}

  std::shared_ptr<const audit::Writer> writer_;
};

class AuditLog {
 public:
  // Empty if the policy keeps no log. It fails if commands could reach the
  // file, and makes nothing before the first line.
  static absl::StatusOr<std::optional<AuditLog>> Open(const Scope& scope);

  // Gives the plan the `audit_id` that the request's later lines take.
  absl::Status Planned(const v1::RunRequest& request,
                       const PlanOptions& options, v1::Plan& plan) const;
  // For a run that was planned here, or in a detached job's host.
  AuditTrail TrailOf(const PlannedRun& run) const;

  // For an operation that starts no command, before it does anything. `answer`
  // is OK, or else a refusal for `reason`. With `ask`, an approval is to
  // follow.
  absl::StatusOr<AuditTrail> Decided(const v1::Operation& operation,
                                     const absl::Status& answer,
                                     v1::Reason reason, bool ask = false) const;

 private:
  explicit AuditLog(std::shared_ptr<const audit::Writer> writer)
      : writer_(std::move(writer)) {}

  std::shared_ptr<const audit::Writer> writer_;
};

// As the log's lines give it.
std::string PolicyDigest(const Policy& policy);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_AUDIT_AUDIT_LOG_H_
