#ifndef BAILIFF_SERVICES_RESIDENTS_REMOTE_RUN_H_
#define BAILIFF_SERVICES_RESIDENTS_REMOTE_RUN_H_

// The caller's side of a command that runs in a resident.

#include <string>

#include "absl/status/statusor.h"
#include "runner/engine/engine.h"
#include "services/residents/directory.h"

namespace bailiff::residents {

// As `Engine::Execute`, for a plan from `Directory::Plan`. It returns once the
// command's own process has ended. `execution.approve` is the only approver.
absl::StatusOr<v1::RunResult> Execute(Booking booking, const PlannedRun& run,
                                      Execution execution);

// The same, for the keeper of a job.
absl::StatusOr<v1::RunResult> ExecuteJob(const ApprovalCallback& approve,
                                         const std::string& ticket,
                                         const PlannedRun& run,
                                         Execution execution);

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_REMOTE_RUN_H_
