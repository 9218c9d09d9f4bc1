#include "policy/load/ceilings/ceiling.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"
#include "policy/load/loader.h"
#include "policy/load/settings.h"
#include "policy/rules/cover.h"

namespace bailiff::loading {
namespace {

v1::Policy BoundFor(const v1::Policy& policy,
                    const internal::MergedPolicy& ceiling) {
  v1::Policy bound = ceiling.general();
  FillDefaults(bound);
  // A request may ask for as much, so a policy may too.
  if (policy.limits().has_timeout_ms()) {
    bound.mutable_limits()->set_timeout_ms(bound.limits().max_timeout_ms());
  }
  // Runs do not use a ceiling's rules, so what those withhold holds for all.
  for (const v1::Rule& rule : ceiling.rule()) {
    if (!matching::HasGrants(rule)) continue;
    *bound.add_rule() = rule;
    v1::NetworkPolicy& network = *bound.mutable_network();
    network.mutable_deny_host()->MergeFrom(rule.network().deny_host());
    if (rule.network().unlisted_host() == v1::DENY) {
      network.set_unlisted_host(v1::DENY);
    }
  }
  return bound;
}

// Defaults and built-in profiles give way in silence: nobody wrote them.
void NoteOverruled(const std::vector<Excess>& found,
                   internal::MergedPolicy& policy) {
  absl::flat_hash_map<absl::string_view, absl::string_view> origins;
  for (const internal::Written& one : policy.written()) {
    origins[one.setting()] = one.origin();
  }
  for (const Excess& excess : found) {
    const std::string line = excess.setting.Line();
    absl::string_view origin;
    if (excess.rule >= 0) {
      origin = policy.origin(excess.rule);
    } else if (const auto at = origins.find(line); at != origins.end()) {
      origin = at->second;
    }
    if (excess.lacking || origin.empty() || NamesProfile(origin)) continue;
    internal::Written& overruled = *policy.add_overruled();
    overruled.set_setting(excess.setting.LineForLogs());
    overruled.set_origin(std::string(origin));
  }
}

}  // namespace

absl::Status AddCeiling(internal::MergedPolicy ceiling, absl::string_view name,
                        internal::MergedPolicy& policy) {
  for (const std::string& path : ceiling.source_file()) {
    if (std::ranges::count(policy.source_file(), path) == 0) {
      policy.add_source_file(path);
    }
  }
  std::vector<internal::MergedPolicy> layers(ceiling.ceiling().begin(),
                                             ceiling.ceiling().end());
  ceiling.clear_ceiling();
  ceiling.set_ceiling_name(name.empty() ? "policy"
                                        : ToValidUtf8(BaseName(name)));
  layers.push_back(std::move(ceiling));
  for (internal::MergedPolicy& layer : layers) {
    *policy.add_ceiling() = std::move(layer);
  }
  if (policy.ceiling_size() <= kMostCeilings) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("a policy has at most ", kMostCeilings, " ceilings"));
}

void ApplyCeilings(internal::MergedPolicy& policy) {
  for (const internal::MergedPolicy& ceiling : policy.ceiling()) {
    v1::Policy& settings = *policy.mutable_general();
    settings.mutable_rule()->Swap(policy.mutable_rule());
    const std::vector<Excess> found =
        Confine(BoundFor(settings, ceiling), settings);
    settings.mutable_rule()->Swap(policy.mutable_rule());
    NoteOverruled(found, policy);
  }
}

}  // namespace bailiff::loading
