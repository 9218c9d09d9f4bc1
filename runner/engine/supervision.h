#ifndef BAILIFF_RUNNER_ENGINE_SUPERVISION_H_
#define BAILIFF_RUNNER_ENGINE_SUPERVISION_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "policy/guard/exec_judge.h"
#include "runner/audit/audit_log.h"
#include "runner/engine/engine.h"
#include "runner/engine/hints.h"
#include "runner/engine/run_clock.h"
#include "runner/private_folders/kept_lease.h"
#include "runner/workspace/changes/change_judge.h"
#include "runner/workspace/mask_index.h"
#include "sandbox/sandbox.h"

namespace bailiff {

// What one run is supervised with.
struct Supervision {
  // It has been told to start its command.
  Sandbox& sandbox;
  const v1::Limits& limits;
  absl::Time launch_deadline;
  ExecJudge& judge;
  MaskWatch& masks;
  // Null if the sandbox has no broker.
  workspace::ChangeJudge* changes;
  RunClock& clock;
  const ApprovalCallback& approve;
  const AuditTrail* trail;
  Execution& execution;
  const Redactor& redactor;
  Hints& hints;
  // Null if the private folders are not kept.
  KeptLease* kept;
  // It runs on overlays.
  bool staged;
  // Called when the program has started.
  std::function<void(Sandbox::Started)> on_started;
  // Gets each result after which processes linger.
  std::function<void(v1::RunResult)> on_report;
};

// The one supervision loop. After an error, processes may be left until the
// sandbox is destroyed.
absl::StatusOr<v1::RunResult> Supervise(const Supervision& run);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_SUPERVISION_H_
