#ifndef BAILIFF_RUNNER_ENGINE_LAUNCHING_H_
#define BAILIFF_RUNNER_ENGINE_LAUNCHING_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runner/audit/audit_log.h"
#include "runner/engine/engine.h"
#include "runner/engine/sandbox_supply.h"
#include "runner/workspace/mask_index.h"

namespace bailiff {

// What an engine lends to each of its runs.
struct RunMeans {
  const Scope& scope;
  const SandboxSupply::Machine& machine;
  SandboxSupply& sandboxes;
  MaskIndex& masks;
  const ApprovalCallback& approve;
  const CredentialCallback& credential;
  ports::TrustSupply& trust;
  // Null without an audit log.
  const AuditTrail* trail;
  // The last to see each result.
  absl::FunctionRef<void(v1::RunResult&)> conclude;
};

// Gives an admitted plan its ports, masks and sandbox, supervises it, and takes
// them all back.
absl::StatusOr<v1::RunResult> LaunchAndSupervise(const RunMeans& means,
                                                 const PlannedRun& run,
                                                 Execution execution);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_LAUNCHING_H_
