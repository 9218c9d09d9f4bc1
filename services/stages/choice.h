#ifndef BAILIFF_SERVICES_STAGES_CHOICE_H_
#define BAILIFF_SERVICES_STAGES_CHOICE_H_

// Applying only some of a stage's changes.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/stages/layers.h"

namespace bailiff::stage {

// For each change, whether the request is about it. New folders on the way are
// chosen too, and so is all of a repository's state if any of it is.
absl::StatusOr<std::vector<bool>> Choose(const Layers& layers,
                                         const std::string& workspace,
                                         const v1::ApplyStageRequest& request);

// What is left once the changes that are `applied` have been made.
Manifest Remainder(const Manifest& manifest, const std::vector<bool>& applied);

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_CHOICE_H_
