#ifndef BAILIFF_SERVICES_RUNNER_GUARDED_STAGES_H_
#define BAILIFF_SERVICES_RUNNER_GUARDED_STAGES_H_

#include <memory>
#include <string>
#include <utility>

#include "bailiff/stages.h"
#include "base/threads/call_registry.h"
#include "runner/engine/engine.h"
#include "services/stages/workspace_stages.h"

namespace bailiff {

// A runner's stages. Each call is put to its guard, and ends with the runner.
class GuardedStages final : public Stages {
 public:
  GuardedStages(Engine& engine, CallRegistry& calls, std::string owner_key)
      : engine_(engine), calls_(calls), owner_key_(std::move(owner_key)) {}

  absl::StatusOr<std::unique_ptr<WorkspaceStages>> StagesFor(
      const v1::RunRequest& request, const std::stop_token& stop) const;

  absl::StatusOr<v1::Stage> Get(const v1::GetStageRequest& request,
                                std::stop_token stop) override;
  absl::StatusOr<v1::ListStagesResponse> List(
      const v1::ListStagesRequest& request, std::stop_token stop) override;
  absl::StatusOr<v1::ApplyStageResponse> Apply(
      const v1::ApplyStageRequest& request, std::stop_token stop) override;
  absl::StatusOr<v1::DiscardStageResponse> Discard(
      const v1::DiscardStageRequest& request, std::stop_token stop) override;

 private:
  // The stages, if the guard permits a method that changes no path.
  absl::StatusOr<std::unique_ptr<WorkspaceStages>> Permitted(
      const char* method, const std::stop_token& stop) const;

  Engine& engine_;
  CallRegistry& calls_;
  const std::string owner_key_;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_GUARDED_STAGES_H_
