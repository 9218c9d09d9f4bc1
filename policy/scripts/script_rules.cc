#include "policy/scripts/script_rules.h"

#include <algorithm>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "policy/scripts/project_files.h"

namespace bailiff::scripts {
namespace {

bool NamesScripts(const v1::Rule& rule) {
  return !rule.script().empty() || !rule.script_body().empty();
}

bool Pins(const v1::Rule& rule, absl::string_view name) {
  return rule.script_body().count(std::string(name)) > 0;
}

bool RuleCovers(const v1::Rule& rule, const NamedScript& script) {
  if (!NamesScripts(rule)) return true;
  if (Pins(rule, script.name)) {
    return rule.script_body().at(std::string(script.name)) == script.body;
  }
  // A pin would be worth nothing if it let any hook run beside the script.
  return IsListed(rule.script(), script.name) ||
         (IsListed(rule.script(), script.asked_for) &&
          !Pins(rule, script.asked_for));
}

ScriptProblem ScriptRuleProblem(v1::Verdict verdict, v1::Reason reason,
                                absl::string_view message) {
  ScriptProblem problem = {.verdict = verdict};
  problem.refusal.set_reason(reason);
  problem.refusal.set_message(ToValidUtf8(message));
  return problem;
}

std::string ShortName(const NamedScript& script) {
  return ToValidUtf8(script.name.substr(0, 200));
}

// None of the rules that allowed the call covers the script.
ScriptProblem NotCovered(v1::Verdict verdict, const ScriptCall& call,
                         const NamedScript& script) {
  const CompiledRule& rule = *call.rules[0];
  const bool pinned = Pins(*rule.settings, script.name);
  ScriptProblem problem = ScriptRuleProblem(
      verdict, pinned ? v1::PIN_MISMATCH : v1::NO_MATCHING_RULE,
      absl::StrCat("the script ", ShortName(script),
                   pinned ? " differs from the body pinned" : " is not listed",
                   " by rule ", rule.name, " (", rule.origin, ")"));
  problem.refusal.set_suggestion(absl::StrCat(
      "rule { verdict: ALLOW program: \"", call.program, "\" script: \"",
      absl::Utf8SafeCEscape(ShortName(script)), "\" }"));
  return problem;
}

}  // namespace

ScriptRules::ScriptRules(const Policy& policy)
    : default_verdict_(policy.settings().default_verdict()) {
  for (const v1::Rule& rule : policy.settings().rule()) {
    if (rule.verdict() != v1::ALLOW && NamesScripts(rule))
      against_.push_back(&rule);
  }
}

std::optional<ScriptProblem> ScriptRules::Judge(
    const ScriptCall& call, const NamedScript& script) const {
  const v1::Rule* strictest = nullptr;
  for (const v1::Rule* rule : against_) {
    if (IsListed(rule->program(), call.program) && RuleCovers(*rule, script) &&
        (strictest == nullptr || rule->verdict() > strictest->verdict())) {
      strictest = rule;
    }
  }
  if (strictest != nullptr) {
    return ScriptRuleProblem(
        strictest->verdict(), v1::MATCHED_RULE,
        absl::StrCat(
            "the script ", ShortName(script),
            strictest->verdict() == v1::ASK ? " needs approval" : " is denied",
            " by rule ",
            strictest->id().empty() ? call.program : strictest->id(),
            strictest->reason().empty() ? "" : ": ", strictest->reason()));
  }
  if (call.rules.empty() ||
      std::any_of(call.rules.begin(), call.rules.end(), [&](const auto* rule) {
        return RuleCovers(*rule->settings, script);
      })) {
    return std::nullopt;
  }
  return NotCovered(default_verdict_, call, script);
}

}  // namespace bailiff::scripts
