#include "runner/engine/enforceable.h"

#include "absl/strings/str_cat.h"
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

}  // namespace bailiff
