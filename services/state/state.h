#ifndef BAILIFF_SERVICES_STATE_STATE_H_
#define BAILIFF_SERVICES_STATE_STATE_H_

// What Bailiff keeps on the user's disk, for `bailiff state`.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/system.pb.h"
#include "base/host.h"

namespace bailiff {

// Records that are named by a hash get `workspace`, a real path, if they are
// its own.
v1::StateReport ReportState(const Host& host, const std::string& workspace);

struct StateCleaning {
  // A real path.
  std::string workspace;
  // Those of every workspace go, and not only this one's.
  bool all = false;
  std::vector<v1::StateReport::Item::Kind> kinds;
};

struct CleanedState {
  v1::StateReport removed;
  v1::StateReport in_use;
};

// Private folders whose workspace is gone are removed in any case.
absl::StatusOr<CleanedState> CleanState(const Host& host,
                                        const StateCleaning& cleaning);

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_STATE_STATE_H_
