#ifndef BAILIFF_SERVICES_RUNNER_GUARDED_HISTORY_H_
#define BAILIFF_SERVICES_RUNNER_GUARDED_HISTORY_H_

#include <utility>

#include "bailiff/history.h"
#include "base/threads/call_registry.h"
#include "runner/engine/engine.h"

namespace bailiff {

// A runner's history. Each call is put to its guard, and ends with the runner.
class GuardedHistory final : public History {
 public:
  GuardedHistory(Engine& engine, CallRegistry& calls, ApprovalCallback approve)
      : engine_(engine), calls_(calls), approve_(std::move(approve)) {}

  absl::StatusOr<v1::ListHistoryResponse> List(
      const v1::ListHistoryRequest& request, std::stop_token stop) override;
  absl::StatusOr<v1::Checkpoint> Get(const v1::GetCheckpointRequest& request,
                                     std::stop_token stop) override;
  absl::StatusOr<v1::Checkpoint> Mark(const v1::MarkRequest& request,
                                      std::stop_token stop) override;
  absl::StatusOr<v1::UndoResponse> Undo(const v1::UndoRequest& request,
                                        std::stop_token stop) override;
  absl::StatusOr<v1::UndoResponse> Redo(const v1::UndoRequest& request,
                                        std::stop_token stop) override;

 private:
  absl::StatusOr<v1::UndoResponse> Turn(const v1::UndoRequest& request,
                                        bool redo, const std::stop_token& stop);

  Engine& engine_;
  CallRegistry& calls_;
  const ApprovalCallback approve_;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_GUARDED_HISTORY_H_
