#ifndef BAILIFF_PLANNER_PLANNER_H_
#define BAILIFF_PLANNER_PLANNER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/request.pb.h"
#include "policy/scope/launch.pb.h"
#include "policy/scope/scope.h"

namespace bailiff {

struct PlanOptions {
  // The exec guard will run, so words known only at run time can wait for it.
  // Windows has none, whatever this says.
  bool guarded = false;
  // With a terminal, a request with no command runs the policy's shell.
  bool terminal = false;
  // Time and output are bounded by the policy's `jobs`, not its `limits`.
  bool job = false;
};

struct PlannedRun {
  v1::Plan plan;
  // Unset when the verdict is DENY, or `missing_program` is set.
  internal::Launch launch;
  // The name of a lone, allowed program that is not there.
  std::string missing_program;
  // A sentence, if there is more to say.
  std::string why_missing;
};

// Judges everything that a request would start. It reads files, and starts and
// changes nothing. A refusal is a plan; an error is a malformed request.
// Safe to call from many threads.
absl::StatusOr<PlannedRun> PlanRequest(const Scope& scope,
                                       const v1::RunRequest& request,
                                       const PlanOptions& options);

}  // namespace bailiff

#endif  // BAILIFF_PLANNER_PLANNER_H_
