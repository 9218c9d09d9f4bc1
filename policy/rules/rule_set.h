#ifndef BAILIFF_POLICY_RULES_RULE_SET_H_
#define BAILIFF_POLICY_RULES_RULE_SET_H_

#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "proto/policy.pb.h"

namespace bailiff {

struct Argument {
  absl::string_view text;
  // Known only at run time: it may become any number of words.
  bool dynamic = false;
};

// A program and its arguments, as rules see them.
struct Invocation {
  // The base name of the path given to exec.
  absl::string_view name;
  // The base name of the file that it resolves to, if that is known.
  absl::string_view real_name;
  // The file lies in a path that commands can write.
  bool writable = false;
  // Without argv[0].
  std::span<const Argument> arguments;
  // The exec guard will judge the real words, so a dynamic one can wait for it.
  bool guarded = false;
};

struct CompiledRule {
  // The rule as written.
  const v1::Rule* settings = nullptr;
  // Its id, or else its first program.
  std::string name;
  // Such as "policy.txtpb:12".
  std::string origin;
};

struct Ruling {
  v1::Verdict verdict = v1::DENY;
  // The rule that decided. Null when the default verdict did.
  const CompiledRule* rule = nullptr;
  // Every ALLOW or ASK rule that matched. The run gets their grants.
  std::vector<const CompiledRule*> granting;
  // Set unless the verdict is ALLOW.
  v1::Reason reason = v1::REASON_UNSPECIFIED;
  std::string message;
  std::string suggestion;
};

// A policy's rules, indexed by program. Immutable.
class RuleSet {
 public:
  // The whole decision for one command: the bounds on arguments, the strictest
  // matching rule, and else the default verdict.
  Ruling Judge(const Invocation& invocation) const;

  // Whether the default verdict or some rule could let a program start from a
  // writable path, `may_run` aside.
  bool MayAllowWritablePrograms() const;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_RULES_RULE_SET_H_
