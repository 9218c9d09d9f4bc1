#ifndef BAILIFF_SERVICES_HISTORY_STEPS_H_
#define BAILIFF_SERVICES_HISTORY_STEPS_H_

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/history/plan.h"

namespace bailiff::checkpoint {

struct Stepping {
  const Store& store;
  // The checkpoint's.
  const std::string& folder;
  // An earlier attempt may have taken some of the steps.
  bool resuming = false;
  // A source whose content is replaced gets the present time and not its own.
  bool fresh_times = false;
  std::stop_token stop;
};

// Takes the steps of `turn`, which is on the disk, and brings `record` up to
// date. Each file is in the checkpoint before its place is given to another. It
// returns the conflicts that have come up since the plan was made.
absl::StatusOr<std::vector<Conflict>> TakeSteps(const Stepping& stepping,
                                                Turn& turn, Record& record);

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_SERVICES_HISTORY_STEPS_H_
