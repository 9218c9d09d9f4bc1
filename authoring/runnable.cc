#include "authoring/runnable.h"

#include "base/status_macros.h"
#include "base/temporary/temporary_folder.h"
#include "policy/scope/out_of_reach.h"
#include "policy/scope/scope.h"
#include "runner/engine/enforceable.h"

namespace bailiff::authoring {
namespace {

absl::Status CheckInWorkspace(const Policy& policy, const Host& host,
                              const std::string& workspace) {
  ASSIGN_OR_RETURN(const auto scope, Scope::Create(policy, host, workspace));
  if (policy.settings().audit().log().empty()) return absl::OkStatus();
  return LocateLog(*scope).status();
}

}  // namespace

absl::Status CheckRunnable(const Policy& policy, const Host& host,
                           const std::string& workspace) {
  RETURN_IF_ERROR(CheckEnforceable(policy));
  RETURN_IF_ERROR(CheckSomeMachineSuffices(policy));
  absl::Status here = CheckInWorkspace(policy, host, workspace);
  if (here.ok()) return here;
  ASSIGN_OR_RETURN(const Policy bare, Policy::Parse("version: 1"));
  if (Scope::Create(bare, host, workspace).ok()) return here;
  ASSIGN_OR_RETURN(const TemporaryFolder empty,
                   TemporaryFolder::Create(host, "bailiff-review-"));
  return CheckInWorkspace(policy, host, empty.path());
}

}  // namespace bailiff::authoring
