#ifndef BAILIFF_SERVICES_STAGES_LEFT_OUT_H_
#define BAILIFF_SERVICES_STAGES_LEFT_OUT_H_

// What a run wrote and an apply leaves out may be the only copy: a rename's
// deletion is applied even if its addition is not. So it goes to the
// quarantine.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "services/stages/layers.h"
#include "services/stages/review.h"
#include "services/stages/stage_store.h"

namespace bailiff::stage {

// Where RetireStage puts the run's version of a file that is left out.
std::string PlaceOfLeftOut(const std::string& records_folder,
                           const std::string& stage_id, const Change& change);

// Ends a stage whose other changes are applied. After an error it is still
// there, and whole.
absl::Status RetireStage(const std::string& records_folder,
                         const StageFolder& folder, const Layers& layers,
                         const std::vector<Standing>& standings);

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_LEFT_OUT_H_
