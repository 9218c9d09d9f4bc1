#include "planner/scripts/script_rules.h"

#include <algorithm>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "planner/scripts/project_files.h"
#include "policy/glob/glob.h"
#include "policy/rules/advice.h"
#include "policy/rules/cover.h"
#include "policy/rules/refusal.h"
#include "policy/windows/names.h"

namespace bailiff::scripts {
namespace {

bool Pins(const v1::Rule& rule, absl::string_view name) {
  return rule.script_body().count(std::string(name)) > 0;
}

bool RuleCovers(const v1::Rule& rule, const NamedScript& script) {
  if (!matching::NamesScripts(rule)) return true;
  if (Pins(rule, script.name)) {
    return rule.script_body().at(std::string(script.name)) == script.body;
  }
  // A pin would be worth nothing if it let any hook run beside the script.
  return IsListed(rule.script(), script.name) ||
         (IsListed(rule.script(), script.asked_for) &&
          !Pins(rule, script.asked_for));
}

std::string ShortName(const NamedScript& script) {
  return ToValidUtf8(script.name.substr(0, 200));
}

// It keeps to the call, so that the script's name opens no other subcommand.
std::string RuleForScript(const ScriptCall& call, const v1::Rule& limiting,
                          const NamedScript& script) {
  const std::string name = absl::Utf8SafeCEscape(script.name);
  return matching::RuleToAllow(
      {.name = call.program,
       .writable = limiting.in_workspace() || limiting.only_in_workspace(),
       .arguments = call.arguments,
       .guarded = call.guarded},
      {},
      Pins(limiting, script.name)
          ? absl::StrCat("script_body { key: \"", name, "\" value: \"",
                         absl::Utf8SafeCEscape(script.body), "\" }")
          : absl::StrCat("script: \"", name, "\""));
}

// None of the rules that allowed the call covers the script.
ScriptProblem NotCovered(v1::Verdict verdict, const ScriptCall& call,
                         const CompiledRule& rule, const NamedScript& script) {
  const bool pinned = Pins(*rule.settings, script.name);
  return {.verdict = verdict,
          .refusal = MakeRefusal(
              pinned ? v1::PIN_MISMATCH : v1::NO_MATCHING_RULE,
              absl::StrCat(
                  "the script ", ShortName(script),
                  pinned ? " differs from the body pinned" : " is not listed",
                  " by rule ", rule.name, " (", rule.origin, ")"),
              RuleForScript(call, *rule.settings, script))};
}

}  // namespace

ScriptRules::ScriptRules(const Scope& scope)
    : rules_(scope.policy.rules()), platform_(scope.platform()) {
  for (const RuleSet* layer : rules_.layers()) {
    for (const CompiledRule& rule : layer->all()) {
      if (matching::RestrictsScripts(*rule.settings)) against_.push_back(&rule);
    }
  }
}

std::optional<ScriptProblem> ScriptRules::Judge(
    const ScriptCall& call, const NamedScript& script) const {
  const auto is_it = [&](const std::string& pattern) {
    return NameMatches(platform_.has_program_extensions
                           ? windows::ProgramName(pattern)
                           : pattern,
                       call.program);
  };
  const v1::Rule* strictest = nullptr;
  absl::InlinedVector<const CompiledRule*, 4> matched;
  for (const CompiledRule* one : against_) {
    const v1::Rule* rule = one->settings;
    if (std::ranges::none_of(rule->program(), is_it) ||
        !RuleCovers(*rule, script))
      continue;
    matched.push_back(one);
    if (strictest == nullptr || rule->verdict() > strictest->verdict()) {
      strictest = rule;
    }
  }
  std::optional<ScriptProblem> problem;
  if (strictest != nullptr) {
    const std::string message = absl::StrCat(
        "the script ", ShortName(script),
        strictest->verdict() == v1::ASK ? " needs approval" : " is denied",
        " by rule ", strictest->id().empty() ? call.program : strictest->id(),
        strictest->reason().empty() ? "" : ": ", strictest->reason());
    problem = {.verdict = strictest->verdict(),
               .refusal = MakeRefusal(v1::MATCHED_RULE, message)};
  }
  for (const RuleSet* layer : rules_.layers()) {
    // In its own layer a rule decides in place of the default verdict.
    bool covered = std::ranges::any_of(
        matched, [&](const CompiledRule* rule) { return layer->Holds(rule); });
    const CompiledRule* limiting = nullptr;
    for (const CompiledRule* rule : call.rules) {
      if (!layer->Holds(rule)) continue;
      if (limiting == nullptr) limiting = rule;
      covered = covered || RuleCovers(*rule->settings, script);
    }
    if (limiting != nullptr && !covered &&
        (!problem || layer->default_verdict() > problem->verdict)) {
      problem = NotCovered(layer->default_verdict(), call, *limiting, script);
      // No line below a ceiling outweighs it.
      if (layer != &rules_) problem->refusal.clear_suggestion();
    }
  }
  return problem;
}

}  // namespace bailiff::scripts
