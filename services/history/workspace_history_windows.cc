#include "services/history/workspace_history.h"

namespace bailiff {
namespace {

absl::Status NoHistory() {
  return absl::UnimplementedError(
      "undo and history need Linux: Windows shows Bailiff no change as it "
      "happens");
}

}  // namespace

absl::StatusOr<v1::ListHistoryResponse> WorkspaceHistory::List(
    const v1::ListHistoryRequest&) const {
  return NoHistory();
}

absl::StatusOr<v1::Checkpoint> WorkspaceHistory::Get(
    const v1::GetCheckpointRequest&) const {
  return NoHistory();
}

absl::StatusOr<v1::Checkpoint> WorkspaceHistory::Mark(
    const v1::MarkRequest&) const {
  return NoHistory();
}

absl::StatusOr<v1::UndoResponse> WorkspaceHistory::Turn(const v1::UndoRequest&,
                                                        bool, Permit) const {
  return NoHistory();
}

}  // namespace bailiff
