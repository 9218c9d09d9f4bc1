#ifndef BAILIFF_HISTORY_H_
#define BAILIFF_HISTORY_H_

// What commands and file operations have changed, and taking it back. The
// policy needs `undo { enabled: true }`, as builtin:everyday has.
//
//   bailiff::v1::MarkRequest mark;
//   mark.set_name("turn 7");
//   auto start = runner->history().Mark(mark);
//   ...  // The agent works.
//   bailiff::v1::UndoRequest undo;
//   undo.set_to(start->id());
//   auto undone = runner->history().Undo(undo);

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/history.pb.h"

namespace bailiff {

// The checkpoints of one workspace, whichever runner left them and whatever its
// owner key. Every method may be called from any thread. An unknown id is
// NotFound.
class History {
 public:
  virtual ~History() = default;

  virtual absl::StatusOr<v1::ListHistoryResponse> List(
      const v1::ListHistoryRequest& request, std::stop_token stop = {}) = 0;

  virtual absl::StatusOr<v1::Checkpoint> Get(
      const v1::GetCheckpointRequest& request, std::stop_token stop = {}) = 0;

  virtual absl::StatusOr<v1::Checkpoint> Mark(const v1::MarkRequest& request,
                                              std::stop_token stop = {}) = 0;

  // Conflicts are no error: see the response's `done`. With nothing to take
  // back, or to bring back, these are FailedPrecondition. After an error or a
  // crash on the way, call either again to do the rest.
  virtual absl::StatusOr<v1::UndoResponse> Undo(const v1::UndoRequest& request,
                                                std::stop_token stop = {}) = 0;
  virtual absl::StatusOr<v1::UndoResponse> Redo(const v1::UndoRequest& request,
                                                std::stop_token stop = {}) = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_HISTORY_H_
