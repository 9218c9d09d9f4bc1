#ifndef BAILIFF_STAGES_H_
#define BAILIFF_STAGES_H_

// What staged runs have written, until the host decides on it.
//
//   request.set_staged(true);
//   auto result = runner->Run(request);  // The workspace is as it was.
//   bailiff::v1::ApplyStageRequest apply;
//   apply.set_stage_id(result->stage().id());
//   auto applied = runner->stages().Apply(apply);

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/stage.pb.h"

namespace bailiff {

// The stages of one workspace and owner key, whichever runner made them. Every
// method may be called from any thread. An unknown id is NotFound, and a stage
// that another call is using is Unavailable.
class Stages {
 public:
  virtual ~Stages() = default;

  virtual absl::StatusOr<v1::Stage> Get(const v1::GetStageRequest& request,
                                        std::stop_token stop = {}) = 0;

  virtual absl::StatusOr<v1::ListStagesResponse> List(
      const v1::ListStagesRequest& request, std::stop_token stop = {}) = 0;

  // After an error or a crash, call it again to do the rest.
  virtual absl::StatusOr<v1::ApplyStageResponse> Apply(
      const v1::ApplyStageRequest& request, std::stop_token stop = {}) = 0;

  // What was already applied stays.
  virtual absl::StatusOr<v1::DiscardStageResponse> Discard(
      const v1::DiscardStageRequest& request, std::stop_token stop = {}) = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_STAGES_H_
