#ifndef BAILIFF_RUNNER_STAGE_KEEPER_H_
#define BAILIFF_RUNNER_STAGE_KEEPER_H_

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/files/file_access.h"
#include "proto/stage.pb.h"
#include "runner/redact/redactor.h"
#include "runner/workspace/mask_index.h"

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

// Makes, applies and removes the stages of one workspace and owner. It holds
// nothing open, so one can be made for each call.
struct StageKeeper {
  // Fails on a platform without overlays.
  static absl::Status CheckPlatform();

  // For a run with these grants. The result refers to this keeper's members.
  absl::StatusOr<std::unique_ptr<StagedRun>> Begin(
      const std::vector<PathGrant>& grants) const;

  // As in stages.h.
  absl::StatusOr<v1::Stage> Get(const v1::GetStageRequest& request) const;
  absl::StatusOr<v1::ListStagesResponse> List() const;
  absl::StatusOr<v1::ApplyStageResponse> Apply(
      const v1::ApplyStageRequest& request) const;
  absl::Status Discard(const std::string& id) const;

  // Every path that applying the stage could change.
  absl::StatusOr<std::vector<std::string>> PathsOf(const std::string& id) const;

  const FileAccess& files;
  const std::string& owner_key;
  MaskIndex& masks;
  Redactor redactor;
  std::stop_token stop;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_STAGE_KEEPER_H_
