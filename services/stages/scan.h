#ifndef BAILIFF_SERVICES_STAGES_SCAN_H_
#define BAILIFF_SERVICES_STAGES_SCAN_H_

#include "absl/status/status.h"
#include "services/stages/census.h"
#include "services/stages/layers.h"

namespace bailiff::stage {

// Once no process of the run is left: adds what it changed to the manifest, and
// makes everything that it wrote readable.
absl::Status FindChanges(const Census& census, Layers& layers);

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_SCAN_H_
