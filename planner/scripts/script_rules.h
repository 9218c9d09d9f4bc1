#ifndef BAILIFF_PLANNER_SCRIPTS_SCRIPT_RULES_H_
#define BAILIFF_PLANNER_SCRIPTS_SCRIPT_RULES_H_

#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/policy.h"
#include "planner/scripts/script_expander.h"

namespace bailiff::scripts {

// A script as rules see it.
struct NamedScript {
  absl::string_view name;
  // Differs from `name` for a pre or post hook.
  absl::string_view asked_for;
  absl::string_view body;
};

// Applies the `script` and `script_body` fields of a policy's rules.
class ScriptRules {
 public:
  explicit ScriptRules(const Scope& scope);

  std::optional<ScriptProblem> Judge(const ScriptCall& call,
                                     const NamedScript& script) const;

 private:
  const RuleSet& rules_;
  const Platform& platform_;
  // The ASK and DENY rules that name scripts. They match no command as a whole.
  std::vector<const CompiledRule*> against_;
};

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_SCRIPT_RULES_H_
