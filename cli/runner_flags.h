#ifndef BAILIFF_CLI_RUNNER_FLAGS_H_
#define BAILIFF_CLI_RUNNER_FLAGS_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/bailiff.hpp"
#include "bailiff/policy.h"
#include "cli/flags.h"

namespace bailiff::cli {

// --policy, --ceiling, --allow-installs and --workspace, and the runner that
// they describe.
class RunnerFlags {
 public:
  explicit RunnerFlags(Flags& flags,
                       const char* policy_help =
                           "A policy file, builtin:read-only, builtin:dev or\n"
                           "builtin:everyday (the default)");
  RunnerFlags(const RunnerFlags&) = delete;
  RunnerFlags& operator=(const RunnerFlags&) = delete;
  ~RunnerFlags();

  // The default policy accepts REDUCED, and the user must then be told.
  bool uses_default_policy() const { return !policy_.has_value(); }

  bool names_workspace() const { return workspace_.has_value(); }

  std::string policy_source() const {
    return policy_.value_or("builtin:everyday");
  }
  // In place of --policy, before `LoadPolicy`.
  absl::Status SetPolicyText(std::string text);
  const std::optional<std::string>& policy_text() const { return policy_text_; }
  // It is read once, and is under the ceilings.
  absl::StatusOr<Policy> LoadPolicy() const;
  // With what --allow-installs adds, which the ceilings bound too.
  absl::StatusOr<Policy> UnderCeilings(absl::StatusOr<Policy> policy) const;
  // For a runner that makes one call. After `LoadPolicy`, a person at the
  // terminal is asked about its ASKs.
  RunnerOptions Options() const;
  // In place of that person. It may be null.
  void SetApprover(ApprovalCallback approve) { approver_ = std::move(approve); }
  // It lasts as long as this object.
  absl::StatusOr<Runner*> Open() const;
  // Opens it only if the request needs that.
  absl::StatusOr<v1::RunResult> Run(const v1::RunRequest& request,
                                    RunOptions options) const;

  // Where relative paths start: the current folder as seen from the workspace,
  // or "." if it lies outside.
  std::string CurrentFolder() const;

 private:
  std::optional<std::string> policy_;
  std::optional<std::string> policy_text_;
  std::optional<std::string> workspace_;
  std::vector<std::string> ceilings_;
  bool allow_installs_ = false;
  std::optional<ApprovalCallback> approver_;
  mutable std::optional<Policy> loaded_;
  mutable std::unique_ptr<Runner> runner_;
};

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_RUNNER_FLAGS_H_
