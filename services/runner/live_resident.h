#ifndef BAILIFF_SERVICES_RUNNER_LIVE_RESIDENT_H_
#define BAILIFF_SERVICES_RUNNER_LIVE_RESIDENT_H_

#include <optional>
#include <string>

#include "bailiff/runner.h"

namespace bailiff {

// As `Run` of a runner with no guard and no owner key, but without the cost of
// making one. It serves a command that its resident, already running, plainly
// allows. For any other it runs nothing and returns nothing.
std::optional<absl::StatusOr<v1::RunResult>> RunInLiveResident(
    const Policy& policy, const std::string& workspace,
    const v1::RunRequest& request, RunOptions options);

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_LIVE_RESIDENT_H_
