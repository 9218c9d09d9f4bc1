#ifndef BAILIFF_SERVICES_STAGES_REVIEW_H_
#define BAILIFF_SERVICES_STAGES_REVIEW_H_

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/stages/change_filter.h"
#include "services/stages/layers.h"

namespace bailiff::stage {

// Where one change stands, as the host's files are now.
struct Standing {
  bool blocked() const { return !refusal.empty() || !conflict.empty(); }

  std::string refusal;
  std::string conflict;
  // The host's file is already what the change would make it.
  bool done = false;
};

// One for each change. `resuming` says that applying was begun before.
absl::StatusOr<std::vector<Standing>> Review(const Layers& layers,
                                             const std::string& workspace,
                                             ChangeFilter& filter,
                                             bool resuming,
                                             const std::stop_token& stop);

// Whether the change may be made to `now` without losing anything of the
// host's.
bool IsReadyFor(const Change& change, const Entry& now, bool resuming);

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_REVIEW_H_
