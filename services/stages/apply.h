#ifndef BAILIFF_SERVICES_STAGES_APPLY_H_
#define BAILIFF_SERVICES_STAGES_APPLY_H_

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runner/checkpoints/recorder.h"
#include "services/stages/layers.h"

namespace bailiff::stage {

// Removes the folder at the top of a layer where a stage's new files wait for
// their names.
absl::Status RemoveDrafts(const LayerFolder& lower,
                          const std::string& stage_id);

// Makes these changes, durably. Every file is copied before the first change,
// so a full disk leaves everything as it was. Each change is then one rename,
// removal or new folder, and a crash leaves each file old or new. `recorder`
// may be null.
absl::Status ApplyChanges(const Layers& layers,
                          const std::vector<const Change*>& changes,
                          const std::string& stage_id, bool resuming,
                          checkpoint::Recorder* recorder,
                          const std::stop_token& stop);

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_APPLY_H_
