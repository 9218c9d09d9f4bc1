#ifndef BAILIFF_SERVICES_RUNNER_GUARDED_HELD_H_
#define BAILIFF_SERVICES_RUNNER_GUARDED_HELD_H_

#include "bailiff/held.h"
#include "base/threads/call_registry.h"
#include "runner/engine/engine.h"

namespace bailiff {

// A runner's held changes. Each call is put to its guard, and ends with the
// runner.
class GuardedHeld final : public Held {
 public:
  GuardedHeld(Engine& engine, CallRegistry& calls)
      : engine_(engine), calls_(calls) {}

  absl::StatusOr<v1::ListHeldResponse> List(const v1::ListHeldRequest& request,
                                            std::stop_token stop) override;
  absl::StatusOr<v1::ShowHeldResponse> Show(const v1::ShowHeldRequest& request,
                                            std::stop_token stop) override;
  absl::StatusOr<v1::AcceptHeldResponse> Accept(
      const v1::AcceptHeldRequest& request, std::stop_token stop) override;
  absl::StatusOr<v1::DiscardHeldResponse> Discard(
      const v1::DiscardHeldRequest& request, std::stop_token stop) override;

 private:
  Engine& engine_;
  CallRegistry& calls_;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_GUARDED_HELD_H_
