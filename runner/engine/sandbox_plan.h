#ifndef BAILIFF_RUNNER_ENGINE_SANDBOX_PLAN_H_
#define BAILIFF_RUNNER_ENGINE_SANDBOX_PLAN_H_

// Translates what the policy decided into what the sandbox enforces.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/plan.pb.h"
#include "policy/scope/launch.pb.h"
#include "policy/scope/scope.h"
#include "runner/ports/trust.h"
#include "runner/private_folders/kept_lease.h"
#include "runner/staging.h"
#include "runner/workspace/mask_index.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// How one run's sandbox differs from another's in the same scope. It is quick
// to make and compare, which a whole spec is not.
struct SandboxPlan {
  // For a run with the policy's own limits and no rule's grants.
  static SandboxPlan Usual(const Scope& scope,
                           std::shared_ptr<const MaskSet> masks);

  void SetLimits(const v1::Limits& limits);
  // `sibling_ports` and the granted ports matter only without a namespace.
  void SetNetwork(const v1::NetworkPolicy& network,
                  const std::vector<uint32_t>& sibling_ports, v1::Level level);
  void AddFileGrants(const v1::Plan& plan);

  // No other run can use its sandbox.
  bool IsUnique() const {
    return overlays != nullptr || !tool_settings.empty() ||
           (kept && !kept->fresh_home.empty());
  }
  // Equal, given the same `masks`, when the specs are.
  std::string Key() const;
  absl::StatusOr<internal::SandboxSpec> ToSpec(const Scope& scope) const;

  std::shared_ptr<const MaskSet> masks;
  // Tells a prepared sandbox that holds a file which has since been replaced.
  std::string files_stamp;
  // Without grants, masks and the home.
  internal::SandboxSpec settings;
  v1::FileGrants more_files;
  // For an install: files by their names in the home.
  std::map<std::string, std::string> tool_settings;
  // Without these, the private folders last no longer than the sandbox.
  std::optional<KeptLease::Terms> kept;
  // For a staged run, which then writes to no file of the host's.
  const Overlays* overlays = nullptr;
  // For a run whose requests the proxy reads.
  std::shared_ptr<const ports::Trust> trust;
};

// The part of a spec that the policy's `sandbox` settings give.
internal::SandboxSpec SyscallSettings(const v1::SandboxPolicy& policy);

// `overrides` replace the launch's variables of the same names.
internal::CommandSpec ToCommandSpec(const internal::Launch& launch,
                                    const Variables& overrides);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_SANDBOX_PLAN_H_
