#ifndef BAILIFF_RUNNER_STAGING_H_
#define BAILIFF_RUNNER_STAGING_H_

// What a run needs of the service that keeps stages.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/stage.pb.h"
#include "policy/files/path_grant.h"

namespace bailiff {

// The private folder for each writable grant's overlay, by the grant's path.
using Overlays = std::map<std::string, std::string>;

// A stage whose run is under way. Unless it is finished, it goes with this.
class StagedRun {
 public:
  virtual ~StagedRun() = default;

  virtual const Overlays& overlays() const = 0;
  // Once no process of the run is left.
  virtual absl::StatusOr<v1::Stage> Finish() = 0;
};

using BeginStage = std::function<absl::StatusOr<std::unique_ptr<StagedRun>>(
    const std::vector<PathGrant>& grants)>;

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_STAGING_H_
