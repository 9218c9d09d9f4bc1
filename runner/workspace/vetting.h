#ifndef BAILIFF_RUNNER_WORKSPACE_VETTING_H_
#define BAILIFF_RUNNER_WORKSPACE_VETTING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/access.pb.h"
#include "runner/workspace/survey.h"

namespace bailiff::workspace {

// The protected paths of `now` that a run since `start` may have made. Parents
// come first. `masks_held` says whether the sandbox kept the masks of `start`.
std::vector<std::string> FindSuspects(const FileAccess& files,
                                      const Survey& start, const Survey& now,
                                      bool masks_held);

// Vets every suspect of a run that has ended.
absl::StatusOr<std::vector<v1::Quarantined>> VetRun(Surveyor& surveyor,
                                                    const Survey& start,
                                                    bool masks_held);

// Vets what the journals of killed hosts name.
absl::StatusOr<std::vector<v1::Quarantined>> VetAbandonedRuns(
    Surveyor& surveyor);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_VETTING_H_
