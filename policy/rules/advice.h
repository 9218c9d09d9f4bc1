#ifndef BAILIFF_POLICY_RULES_ADVICE_H_
#define BAILIFF_POLICY_RULES_ADVICE_H_

// The rule that a refusal offers. It allows the command that was refused, and
// no other action of the same program.

#include <string>

#include "absl/strings/string_view.h"
#include "policy/rules/invocation.h"

namespace bailiff::matching {

// What the policy's ALLOW rules say of the program already.
struct Precedent {
  bool names_subcommands = false;
  // One would have matched, but for a flag or an argument.
  bool limits_arguments = false;
};

// A line for a policy, or "" if none can name the program. `more` is further
// fields of the rule.
std::string RuleToAllow(const Invocation& invocation, Precedent precedent,
                        absl::string_view more = "");

bool LooksLikeSubcommand(const Argument& word);

// Whether the program is known to take a bare word for something to do, as in
// `git push` and `make install`.
bool TakesActions(absl::string_view program);

// Whether its first operand is the code that it runs.
bool IsInterpreter(absl::string_view program);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_ADVICE_H_
