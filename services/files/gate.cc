#include "services/files/gate.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/fs/unprivileged.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/audit/audit_log.h"
#include "runner/engine/admission.h"
#include "runner/engine/host_call.h"
#include "runner/private_folders/kept_lease.h"
#include "runner/workspace/changes/records.h"
#include "runner/workspace/mask_index.h"

namespace bailiff::file_ops {
namespace {

bool ChangesFiles(const Call& call) {
  return std::ranges::any_of(call.targets, [](const Target& target) {
    return target.use != Target::Use::kRead;
  });
}

absl::Status WithoutPrivileges(
    const Call& call, absl::FunctionRef<absl::Status(const Call&)> work) {
  ASSIGN_OR_RETURN(const auto unprivileged, fs::Unprivileged::Become());
  return work(call);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Tree>> Gate::CurrentTree() {
  // The first use starts the launcher, which this thread should not do while it
  // is without its privileges.
  std::call_once(launched_, [&] { engine_.ShareTemp().IgnoreError(); });
  ASSIGN_OR_RETURN(MaskIndex* const index, engine_.Masks());
  ASSIGN_OR_RETURN(std::shared_ptr<const MaskSet> masks, index->Current());
  const std::shared_ptr<const KeptLease> kept = engine_.LeaseKeptFolders();
  return std::make_shared<const Tree>(
      PathJudge(engine_.scope().files, std::move(masks)),
      [&engine = engine_, kept] {
        return kept ? kept->OpenTemp() : engine.ShareTemp();
      });
}

absl::Status Gate::AskPolicy(const Intent& intent, Call& call,
                             v1::Operation& operation) {
  ASSIGN_OR_RETURN(call.tree, CurrentTree());
  ASSIGN_OR_RETURN(const auto unprivileged, fs::Unprivileged::Become());
  absl::Status refusal;
  for (const Target& target : call.targets) {
    absl::StatusOr<Node> node = target.Find(*call.tree);
    if (node.ok()) {
      call.admitted.emplace_back(node->path);
      operation.add_paths(ToValidUtf8(
          IsWithin(node->path, "/tmp") ? node->path : PathForUser(node->path)));
      if (call.targets.size() == 1 && !ChangesFiles(call))
        call.held = *std::move(node);
      continue;
    }
    call.admitted.emplace_back(node.status());
    if (intent.independent) continue;
    operation.add_paths(ToValidUtf8(target.text));
    refusal.Update(node.status());
  }
  if (ChangesFiles(call) &&
      engine_.scope().policy.settings().file_change_verdict() == v1::DENY) {
    return absl::PermissionDeniedError(
        "the policy's file_change_verdict is DENY, so files can only be read");
  }
  return refusal;
}

absl::Status Gate::AskApproval(const v1::Operation& operation,
                               const ApprovalCallback& approve,
                               const std::stop_token& stop) const {
  const v1::Policy& policy = engine_.scope().policy.settings();
  std::optional<absl::Status> answer;
  if (approve) {
    v1::ApprovalRequest question;
    *question.mutable_operation() = operation;
    answer =
        HostCall(AskFor(approve, std::move(question)))
            .Wait(LimitInMilliseconds(policy.limits().approval_timeout_ms()),
                  stop);
  }
  if (stop.stop_requested()) return absl::CancelledError("cancelled");
  if (answer && answer->ok()) return absl::OkStatus();
  v1::Refusal asked;
  asked.set_message("the policy's file_change_verdict is ASK");
  return absl::PermissionDeniedError(
      Unapproved(asked, approve != nullptr, answer).message());
}

std::unique_ptr<checkpoint::Recorder> Gate::RecorderFor(
    const v1::Operation& operation) const {
  const Scope& scope = engine_.scope();
  if (!scope.policy.settings().undo().enabled()) return nullptr;
  std::string label = operation.method();
  constexpr int kMostNamed = 4;
  const int named = std::min(operation.paths_size(), kMostNamed);
  for (int i = 0; i < named; ++i) {
    absl::StrAppend(&label, " ",
                    RelativeTo(operation.paths(i), scope.files.workspace()));
  }
  if (named < operation.paths_size()) {
    absl::StrAppend(&label, " and ", operation.paths_size() - named, " more");
  }
  return checkpoint::Recorder::Create(
      {scope.files, scope.policy.settings().undo(),
       v1::Checkpoint::FILE_OPERATION, [this, label] {
         return ToValidUtf8(engine_.RedactorFor({}).Mask(label));
       }});
}

absl::Status Gate::Carry(const v1::Operation& operation, Call& call,
                         v1::UndoReport& undo,
                         absl::FunctionRef<absl::Status(const Call&)> work) {
  std::unique_lock lock(changing_, std::defer_lock);
  while (ChangesFiles(call) &&
         !lock.try_lock_for(std::chrono::milliseconds(20))) {
    RETURN_IF_ERROR(call.CheckNotCancelled());
  }
  // Anew, since the host may have taken long to answer.
  if (!call.held) {
    ASSIGN_OR_RETURN(call.tree, CurrentTree());
  }
  // Or a command could move a folder that has been checked to a protected name.
  const fs::File shared_lock(
      ChangesFiles(call) ? workspace::OpenChangeLock(engine_.scope().files)
                         : Handle());
  while (shared_lock.handle().valid() && !shared_lock.TryLock()) {
    RETURN_IF_ERROR(call.CheckNotCancelled());
    absl::SleepFor(absl::Milliseconds(1));
  }
  const auto recorder = ChangesFiles(call) ? RecorderFor(operation) : nullptr;
  call.recorder = recorder.get();
  absl::Status status = WithoutPrivileges(call, work);
  if (recorder) undo = recorder->Seal();
  return status;
}

absl::Status Gate::Perform(Intent intent, const std::stop_token& stop,
                           v1::UndoReport& undo,
                           absl::FunctionRef<absl::Status(const Call&)> work) {
  const CallRegistry::Call registered(calls_, stop);
  Call call{.targets = std::move(intent.targets),
            .most_file_bytes =
                engine_.scope().policy.settings().limits().file_size_bytes(),
            .stop = registered.stop()};
  RETURN_IF_ERROR(call.CheckNotCancelled());
  v1::Operation operation;
  operation.set_method(intent.method);
  operation.set_job_id(ToValidUtf8(intent.search_id));
  operation.set_recursive(intent.recursive);
  operation.set_overwrite(intent.overwrite);

  v1::Reason reason = v1::PATH_NOT_ALLOWED;
  absl::Status answer = AskPolicy(intent, call, operation);
  if (answer.ok()) {
    reason = v1::GUARD_REFUSED;
    answer = engine_.Permit(operation, call.stop);
  }
  const bool ask =
      ChangesFiles(call) &&
      engine_.scope().policy.settings().file_change_verdict() == v1::ASK;
  std::optional<AuditTrail> trail;
  // The engine has recorded an operation that has no paths.
  if (engine_.audit() != nullptr && !operation.paths().empty() &&
      !absl::IsCancelled(answer)) {
    ASSIGN_OR_RETURN(trail,
                     engine_.audit()->Decided(operation, answer, reason, ask));
  }
  RETURN_IF_ERROR(answer);
  if (ask) {
    answer = AskApproval(
        operation, trail ? trail->Recording(approve_) : approve_, call.stop);
  }
  if (answer.ok()) answer = Carry(operation, call, undo, work);
  if (trail) {
    // Further lines quote the file, and the log holds no content.
    const absl::string_view why = answer.message();
    RETURN_IF_ERROR(trail->Ended(
        absl::Status(answer.code(), why.substr(0, why.find('\n')))));
  }
  return answer;
}

}  // namespace bailiff::file_ops
