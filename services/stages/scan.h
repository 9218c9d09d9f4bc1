#ifndef BAILIFF_SERVICES_STAGES_SCAN_H_
#define BAILIFF_SERVICES_STAGES_SCAN_H_

#include "absl/status/status.h"
#include "services/stages/files_at_start.h"
#include "services/stages/layers.h"

namespace bailiff::stage {

// Once no process of the run is left: adds what it changed to the manifest, and
// makes everything that it wrote readable.
absl::Status FindChanges(const FilesAtStart& at_start, Layers& layers);

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_SCAN_H_
