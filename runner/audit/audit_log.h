#ifndef BAILIFF_RUNNER_AUDIT_AUDIT_LOG_H_
#define BAILIFF_RUNNER_AUDIT_AUDIT_LOG_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "policy/planner/planner.h"
#include "policy/scope/scope.h"
#include "proto/request.pb.h"
#include "proto/result.pb.h"
#include "runner/callbacks.h"

namespace bailiff {

// Writes a policy's audit log. What could not be recorded must not go ahead, so
// no status from here may be ignored. Safe to share between threads.
class AuditLog {
 public:
  // Null if the policy keeps no log. It fails if commands could reach the file,
  // and makes nothing before the first line.
  static absl::StatusOr<std::shared_ptr<const AuditLog>> Open(
      const Scope& scope);
  virtual ~AuditLog() = default;

  // Gives the plan the `audit_id` that the request's later lines take.
  virtual absl::Status Planned(const v1::RunRequest& request,
                               const PlanOptions& options,
                               v1::Plan& plan) const = 0;

  // `approve`, with each answer recorded. A yes that cannot be is a no.
  virtual ApprovalCallback Recording(ApprovalCallback approve,
                                     const std::string& id) const = 0;

  // Before the program starts. `attempt.refusal` is set unless it is allowed.
  virtual absl::Status Exec(const std::string& id, v1::Verdict verdict,
                            const v1::Violation& attempt) const = 0;

  // The violations and the outcome, also of a request that never started. If
  // they cannot be written, the result's outcome becomes ABORTED.
  virtual void Ended(const std::string& id,
                     absl::StatusOr<v1::RunResult>& result) const = 0;

  // For an operation that starts no command, before it does anything. `answer`
  // is OK, or the refusal. Returns the id for `Finished`.
  virtual absl::StatusOr<std::string> Decided(
      const v1::Operation& operation, v1::Reason reason,
      const absl::Status& answer) const = 0;
  virtual absl::Status Finished(const std::string& id,
                                const absl::Status& outcome) const = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_AUDIT_AUDIT_LOG_H_
