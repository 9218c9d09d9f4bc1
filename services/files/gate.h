#ifndef BAILIFF_SERVICES_FILES_GATE_H_
#define BAILIFF_SERVICES_FILES_GATE_H_

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bailiff/runner.h"
#include "base/threads/call_registry.h"
#include "runner/engine/engine.h"
#include "services/files/call.h"

namespace bailiff::file_ops {

// What a request wants.
struct Intent {
  // The name of the service's method.
  std::string method;
  std::vector<Target> targets;
  // A target that is refused fails alone, when it is looked for.
  bool independent = false;
  std::string search_id;
  bool recursive = false;
  bool overwrite = false;
};

// The one way to every file operation: past the policy, the host's guard and,
// where the policy asks for it, the host's approval.
class Gate {
 public:
  Gate(Engine& engine, ApprovalCallback approve)
      : engine_(engine), approve_(std::move(approve)) {}

  // `work` runs on this thread, with no more privileges than a command has.
  // `undo` says what was kept of its changes.
  absl::Status Perform(Intent intent, const std::stop_token& stop,
                       v1::UndoReport& undo,
                       absl::FunctionRef<absl::Status(const Call&)> work);

  CallRegistry& calls() { return calls_; }

 private:
  absl::StatusOr<std::shared_ptr<const Tree>> CurrentTree();
  // Fills in the real paths.
  absl::Status AskPolicy(const Intent& intent, Call& call,
                         v1::Operation& operation);
  absl::Status AskApproval(const v1::Operation& operation,
                           const ApprovalCallback& approve,
                           const std::stop_token& stop) const;
  std::unique_ptr<checkpoint::Recorder> RecorderFor(
      const v1::Operation& operation) const;
  absl::Status Carry(const v1::Operation& operation, Call& call,
                     v1::UndoReport& undo,
                     absl::FunctionRef<absl::Status(const Call&)> work);

  Engine& engine_;
  const ApprovalCallback approve_;
  std::once_flag launched_;
  // So that what a change has checked still holds when it is made.
  std::timed_mutex changing_;
  CallRegistry calls_;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_GATE_H_
