#include "services/history/workspace_history.h"

namespace bailiff {
namespace {

absl::Status NoHistory() {
  return absl::UnimplementedError(
      "checkpoints need a broker of files, and Windows has none");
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
