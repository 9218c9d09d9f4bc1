#ifndef BAILIFF_SERVICES_STAGES_WORKSPACE_STAGES_H_
#define BAILIFF_SERVICES_STAGES_WORKSPACE_STAGES_H_

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/history.pb.h"
#include "bailiff/v1/stage.pb.h"
#include "policy/files/file_access.h"
#include "runner/redact/redactor.h"
#include "runner/staging.h"
#include "runner/workspace/mask_index.h"

namespace bailiff {

// Makes, applies and removes the stages of one workspace and owner. It holds
// nothing open, so one can be made for each call.
struct WorkspaceStages {
  // Fails on a platform without overlays.
  static absl::Status CheckPlatform();

  // For a run with these grants. The result refers to the members below.
  absl::StatusOr<std::unique_ptr<StagedRun>> Begin(
      const std::vector<PathGrant>& grants) const;

  // As in stages.h.
  absl::StatusOr<v1::Stage> Get(const v1::GetStageRequest& request) const;
  absl::StatusOr<v1::ListStagesResponse> List() const;
  absl::StatusOr<v1::ApplyStageResponse> Apply(
      const v1::ApplyStageRequest& request) const;
  absl::Status Discard(const std::string& id) const;

  // Every path that applying the stage could change.
  absl::StatusOr<std::vector<std::string>> PathsOf(
      const v1::ApplyStageRequest& request) const;

  const FileAccess& files;
  const v1::UndoPolicy& undo;
  const std::string& owner_key;
  MaskIndex& masks;
  Redactor redactor;
  std::stop_token stop;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_STAGES_WORKSPACE_STAGES_H_
