#ifndef BAILIFF_POLICY_RULES_MATCHER_H_
#define BAILIFF_POLICY_RULES_MATCHER_H_

#include <span>

#include "bailiff/v1/policy.pb.h"
#include "policy/rules/invocation.h"
#include "policy/rules/outcome.h"
#include "policy/rules/pattern.h"

namespace bailiff::matching {

// One rule's conditions, apart from the program's name. Wherever a command can
// be read in two ways, an ALLOW rule takes the reading that does not match, and
// any other rule takes the one that does.
class Matcher {
 public:
  // Called once, before any match. The rule must outlive this.
  void Bind(const v1::Rule& rule) { rule_ = &rule; }

  Outcome Match(const Invocation& invocation) const;

 private:
  using Arguments = std::span<const Argument>;

  bool allows() const { return rule_->verdict() == v1::ALLOW; }

  Outcome MatchSubcommands(const Invocation& invocation) const;
  Outcome MatchFlags(Arguments arguments) const;
  Outcome MatchEach(Arguments arguments) const;
  Outcome MatchList(Arguments arguments) const;

  const v1::Rule* rule_ = nullptr;
  LazyRegex args_match_;
  LazyRegex argv_match_;
};

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_MATCHER_H_
