#ifndef BAILIFF_POLICY_RULES_TEST_RULES_H_
#define BAILIFF_POLICY_RULES_TEST_RULES_H_

// What the tests of rules share.

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "bailiff/v1/policy.pb.h"
#include "base/path.h"
#include "policy/rules/example.h"
#include "policy/rules/rule_set.h"

namespace bailiff {

// The rules of `policy`, which must outlive them.
inline RuleSet RulesOf(const v1::Policy& policy) {
  std::vector<CompiledRule> rules;
  for (const v1::Rule& rule : policy.rule()) {
    rules.push_back({&rule, rule.id().empty() ? rule.program(0) : rule.id(),
                     absl::StrCat("test:", rules.size() + 1)});
  }
  return {std::move(rules),
          policy.has_default_verdict() ? policy.default_verdict() : v1::DENY,
          policy.arguments()};
}

// A word that starts with "$" and a capital is dynamic, and a program named by
// a relative path is writable.
inline Ruling JudgeWords(const RuleSet& rules,
                         const std::vector<std::string>& words,
                         bool guarded = false) {
  std::vector<Argument> arguments;
  for (size_t i = 1; i < words.size(); ++i) {
    arguments.push_back({words[i], words[i] >= "$A" && words[i] < "$["});
  }
  return rules.Judge(
      {.name = BaseName(words[0]),
       .writable = absl::StrContains(words[0], '/') && !IsAbsolute(words[0]),
       .arguments = arguments,
       .guarded = guarded});
}

inline Ruling JudgeText(const RuleSet& rules, absl::string_view command,
                        bool guarded = false) {
  return JudgeWords(rules, matching::SplitExample(command).value(), guarded);
}

}  // namespace bailiff

#endif  // BAILIFF_POLICY_RULES_TEST_RULES_H_
