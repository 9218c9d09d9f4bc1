#include "authoring/show.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "authoring/policy_text.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/default_policy.h"
#include "policy/load/ceilings/grant_cover.h"
#include "policy/load/loader.h"
#include "policy/rules/rule_set.h"

namespace bailiff::authoring {
namespace {

std::string LineWithOrigin(absl::string_view line, absl::string_view origin) {
  constexpr size_t kCommentColumn = 52;
  return absl::StrCat(
      line,
      std::string(kCommentColumn - std::min(kCommentColumn, line.size()), ' '),
      "  # ", EscapeForDisplay(origin), "\n");
}

std::string RulesWithOrigins(const RuleSet& rules, absl::string_view prefix) {
  std::string text;
  for (const CompiledRule& rule : rules.all()) {
    bool first = true;
    for (const absl::string_view line :
         absl::StrSplit(RuleText(*rule.settings), '\n', absl::SkipEmpty())) {
      const std::string shown = absl::StrCat(prefix, line);
      text += first ? LineWithOrigin(shown, rule.origin) : shown + "\n";
      first = false;
    }
  }
  return text;
}

internal::MergedPolicy Unpacked(const Policy& policy) {
  internal::MergedPolicy merged;
  merged.ParseFromString(policy.Serialize());
  return merged;
}

// Beside another file's `allow_host` it has no effect, and in one file the two
// are an error.
bool LimitsNothing(const loading::Setting& setting,
                   const v1::NetworkPolicy& network) {
  if (setting.path != "network.allow_request") return false;
  const auto& hosts = network.allow_request(setting.place.index).host();
  return std::ranges::any_of(network.allow_host(), [&](const auto& open) {
    return std::ranges::all_of(hosts, [&](const std::string& host) {
      return loading::HostCovers(open, host);
    });
  });
}

}  // namespace

absl::StatusOr<Policy> LoadWithOrigins(const std::string& source) {
  ASSIGN_OR_RETURN(Policy policy, Policy::Load(source));
  if (!loading::NamesProfile(source)) return policy;
  return Policy::Parse(
      absl::StrCat("version: 1 extends: ", loading::Literal(source)), source);
}

absl::StatusOr<Policy> DefaultWithOrigins() {
  ASSIGN_OR_RETURN(const Policy policy, DefaultPolicy());
  const v1::SandboxPolicy& sandbox = policy.settings().sandbox();
  v1::Policy text;
  text.set_version(1);
  text.add_extends("builtin:everyday");
  text.mutable_sandbox()->set_minimum(sandbox.minimum());
  *text.mutable_sandbox()->mutable_require() = sandbox.require();
  return Policy::Parse(SettingsText(text), "the default policy");
}

Origins::Origins(const Policy& policy) {
  const internal::MergedPolicy merged = Unpacked(policy);
  for (const internal::MergedPolicy& ceiling : merged.ceiling()) {
    for (const internal::Written& one : ceiling.written()) {
      by_line_[one.setting()] = one.origin() + " (ceiling)";
    }
  }
  for (const internal::Written& one : merged.written()) {
    by_line_[one.setting()] = one.origin();
  }
}

std::string Origins::Of(const loading::Setting& setting) const {
  const auto found = by_line_.find(setting.Line());
  return found == by_line_.end() ? "default" : found->second;
}

std::string ShowPolicy(const Policy& policy) {
  const Origins origins(policy);
  std::string text;
  for (const loading::Setting& one : loading::ListSettings(policy.settings())) {
    if (LimitsNothing(one, policy.settings().network())) {
      text += "# No effect, since allow_host allows every request:\n# ";
    }
    text += LineWithOrigin(one.Line(), origins.Of(one));
  }
  if (!policy.rules().all().empty()) text += "\n";
  text += RulesWithOrigins(policy.rules(), "");
  for (const Policy& ceiling : policy.ceilings()) {
    absl::StrAppend(
        &text, "\n",
        Comment(absl::StrCat(
            "Every command must also pass the ceiling ",
            Unpacked(ceiling).ceiling_name(), ", whose default verdict is ",
            v1::Verdict_Name(ceiling.rules().default_verdict()), ".")),
        RulesWithOrigins(ceiling.rules(), "# "));
  }
  const std::vector<std::string> overruled = policy.Overruled();
  if (!overruled.empty()) text += "\n# Withheld by a ceiling:\n";
  for (const std::string& line : overruled) {
    absl::StrAppend(&text, "#   ", EscapeForDisplay(line), "\n");
  }
  return text;
}

}  // namespace bailiff::authoring
