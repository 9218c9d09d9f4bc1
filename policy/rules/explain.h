#ifndef BAILIFF_POLICY_RULES_EXPLAIN_H_
#define BAILIFF_POLICY_RULES_EXPLAIN_H_

// The words of refusals. Nothing here decides anything.

#include <string>

#include "absl/strings/string_view.h"
#include "policy/rules/invocation.h"
#include "policy/rules/outcome.h"
#include "policy/rules/rule_set.h"

namespace bailiff::matching {

// The ALLOW rule that came nearest to matching, if any names the program.
struct NearMiss {
  const CompiledRule* rule = nullptr;
  Outcome outcome;
};

// A word from outside, short and safe enough for a message.
std::string Shown(absl::string_view word);

// The name as a rule's `program`. What a policy cannot spell becomes "?".
std::string ProgramPattern(absl::string_view name);

// Continues "the rule ...", as in "forbids --output".
std::string DescribeObstacle(const v1::Rule& rule, const Outcome& outcome);

// These fill in the reason, the message and the suggestion.
void ExplainMatch(const Invocation& invocation, Ruling& ruling);
void ExplainNoMatch(const Invocation& invocation, const NearMiss& nearest,
                    Ruling& ruling);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_EXPLAIN_H_
