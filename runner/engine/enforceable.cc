#include "runner/engine/enforceable.h"

#include "absl/strings/str_cat.h"
#include "base/platform.h"
#include "base/status_macros.h"
#include "policy/load/merged.pb.h"
#include "policy/load/text/parser.h"
#include "policy/network/network_settings.h"
#include "policy/rules/rule_set.h"
#include "runner/engine/sandbox_plan.h"
#include "sandbox/sandbox.h"

namespace bailiff {
namespace {

absl::Status CheckSettings(const v1::Policy& settings) {
  RETURN_IF_ERROR(
      SandboxFactory::Validate(SyscallSettings(settings.sandbox())));
  return ValidateNetworkSettings(settings.network());
}

absl::Status AtOrigin(absl::string_view origin, const absl::Status& fault) {
  return {fault.code(), absl::StrCat(origin, ": ", fault.message())};
}

// The cause is the setting that has the same fault when it stands alone.
absl::Status WithOrigin(const Policy& policy, const absl::Status& fault) {
  internal::MergedPolicy merged;
  merged.ParseFromString(policy.Serialize());
  for (const internal::Written& one : merged.written()) {
    loading::Document alone(one.origin());
    if (loading::ParseDocument(one.setting(), alone).ok() &&
        CheckSettings(alone.settings()) == fault) {
      return AtOrigin(one.origin(), fault);
    }
  }
  return fault;
}

bool RulesOut(const v1::Policy& settings, int guarantee) {
  if (guarantee == v1::NETWORK_CONFINED &&
      settings.network().share_host_network()) {
    return true;
  }
  const v1::Level best = settings.sandbox().maximum();
  if (best == v1::FULL) return false;
  if (best == v1::NONE) return guarantee != v1::EXEC_GUARD;
  return guarantee == v1::PROCESSES_HIDDEN || guarantee == v1::PRIVATE_TMP;
}

}  // namespace

absl::Status CheckEnforceable(const Policy& policy) {
  if (const auto fault = CheckSettings(policy.settings()); !fault.ok()) {
    return WithOrigin(policy, fault);
  }
  for (const CompiledRule& rule : policy.rules().all()) {
    if (!rule.settings->has_network()) continue;
    const absl::Status fault =
        ValidateNetworkSettings(rule.settings->network());
    if (!fault.ok()) return AtOrigin(rule.origin, fault);
  }
  return absl::OkStatus();
}

absl::Status CheckSomeMachineSuffices(const Policy& policy) {
  const v1::Policy& settings = policy.settings();
  const bool confined =
      kThisPlatform.has_mounts && settings.sandbox().maximum() == v1::FULL;
  const bool brokered =
      kThisPlatform.has_mounts && settings.sandbox().maximum() == v1::REDUCED;
  const auto check = [&](const v1::NetworkPolicy& network) {
    RETURN_IF_ERROR(ValidateNetworkSettings(network));
    return confined ? absl::OkStatus()
                    : CheckEnforceableOnHostNetwork(network, brokered);
  };
  RETURN_IF_ERROR(check(settings.network()));
  for (const CompiledRule& rule : policy.rules().all()) {
    if (!rule.settings->has_network()) continue;
    v1::Plan plan;
    *plan.add_grants()->mutable_network() = rule.settings->network();
    const absl::Status fault =
        check(MergeNetworkGrants(settings.network(), plan));
    if (!fault.ok()) return AtOrigin(rule.origin, fault);
  }
  const v1::FilePolicy& files = settings.files();
  if (!confined && (!files.root_image().empty() || files.persistent_home())) {
    return absl::FailedPreconditionError(absl::StrCat(
        "files.", files.persistent_home() ? "persistent_home" : "root_image",
        " needs the FULL level, which no run of this policy can have"));
  }
  for (const int required : settings.sandbox().require()) {
    if (RulesOut(settings, required)) {
      return absl::FailedPreconditionError(
          absl::StrCat("the policy requires ", v1::Guarantee_Name(required),
                       ", which its own settings rule out"));
    }
  }
  return absl::OkStatus();
}

}  // namespace bailiff
