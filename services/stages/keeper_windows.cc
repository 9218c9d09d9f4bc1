#include "services/stages/keeper.h"

namespace bailiff {

absl::Status StageKeeper::CheckPlatform() {
  return absl::UnimplementedError(
      "a staged run needs Linux's overlayfs, and Windows has nothing like it");
}

absl::StatusOr<std::unique_ptr<StagedRun>> StageKeeper::Begin(
    const std::vector<PathGrant>&) const {
  return CheckPlatform();
}

absl::StatusOr<v1::Stage> StageKeeper::Get(const v1::GetStageRequest&) const {
  return CheckPlatform();
}

absl::StatusOr<v1::ListStagesResponse> StageKeeper::List() const {
  return CheckPlatform();
}

absl::StatusOr<v1::ApplyStageResponse> StageKeeper::Apply(
    const v1::ApplyStageRequest&) const {
  return CheckPlatform();
}

absl::Status StageKeeper::Discard(const std::string&) const {
  return CheckPlatform();
}

absl::StatusOr<std::vector<std::string>> StageKeeper::PathsOf(
    const std::string&) const {
  return CheckPlatform();
}

}  // namespace bailiff
