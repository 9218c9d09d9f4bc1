#ifndef BAILIFF_SERVICES_HISTORY_WORKSPACE_HISTORY_H_
#define BAILIFF_SERVICES_HISTORY_WORKSPACE_HISTORY_H_

#include <stop_token>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bailiff/v1/history.pb.h"
#include "bailiff/v1/result.pb.h"
#include "policy/files/file_access.h"
#include "runner/redact/redactor.h"
#include "runner/workspace/mask_index.h"

namespace bailiff {

// Lists, undoes and redoes the checkpoints of one workspace. It holds nothing
// open, so one can be made for each call.
struct WorkspaceHistory {
  // Gets the checkpoints and every path that would change, if any would. No
  // lock is held meanwhile, so it may wait for a person.
  using Permit = absl::FunctionRef<absl::Status(const v1::Operation&)>;

  // As in history.h. Nothing is masked but the diffs.
  absl::StatusOr<v1::ListHistoryResponse> List(
      const v1::ListHistoryRequest& request) const;
  absl::StatusOr<v1::Checkpoint> Get(
      const v1::GetCheckpointRequest& request) const;
  absl::StatusOr<v1::Checkpoint> Mark(const v1::MarkRequest& request) const;
  absl::StatusOr<v1::UndoResponse> Turn(const v1::UndoRequest& request,
                                        bool redo, Permit permit) const;

  const FileAccess& files;
  const v1::UndoPolicy& policy;
  MaskIndex& masks;
  Redactor redactor;
  std::stop_token stop;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_HISTORY_WORKSPACE_HISTORY_H_
