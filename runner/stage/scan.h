#ifndef BAILIFF_RUNNER_STAGE_SCAN_H_
#define BAILIFF_RUNNER_STAGE_SCAN_H_

#include "absl/status/status.h"
#include "runner/stage/census.h"
#include "runner/stage/layers.h"

namespace bailiff::stage {

// Once no process of the run is left: adds what it changed to the manifest, and
// makes everything that it wrote readable.
absl::Status FindChanges(const Census& census, Layers& layers);

}  // namespace bailiff::stage

#endif  // BAILIFF_RUNNER_STAGE_SCAN_H_
