#include "services/stages/workspace_stages.h"

namespace bailiff {

absl::Status WorkspaceStages::CheckPlatform() {
  return absl::UnimplementedError(
      "a staged run needs Linux's overlayfs, and Windows has nothing like it");
}

absl::StatusOr<std::unique_ptr<StagedRun>> WorkspaceStages::Begin(
    const std::vector<PathGrant>&) const {
  return CheckPlatform();
}

absl::StatusOr<v1::Stage> WorkspaceStages::Get(
    const v1::GetStageRequest&) const {
  return CheckPlatform();
}

absl::StatusOr<v1::ListStagesResponse> WorkspaceStages::List() const {
  return CheckPlatform();
}

absl::StatusOr<v1::ApplyStageResponse> WorkspaceStages::Apply(
    const v1::ApplyStageRequest&) const {
  return CheckPlatform();
}

absl::Status WorkspaceStages::Discard(const std::string&) const {
  return CheckPlatform();
}

absl::StatusOr<std::vector<std::string>> WorkspaceStages::PathsOf(
    const v1::ApplyStageRequest&) const {
  return CheckPlatform();
}

}  // namespace bailiff
