#ifndef BAILIFF_POLICY_GUARD_PLANNED_STEPS_H_
#define BAILIFF_POLICY_GUARD_PLANNED_STEPS_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/plan.pb.h"
#include "policy/guard/roles.h"
#include "policy/programs/program_finder.h"
#include "policy/rules/rule_set.h"

namespace bailiff {

// What a plan that is running has settled already. Its ASK steps were approved.
class PlannedSteps {
 public:
  PlannedSteps(const v1::Plan& plan, const ProgramFinder& programs);

  // Whether the host saw this command when it approved the plan. A word that
  // was known only at run time stands for any words, as long as the same rule
  // (null for the default verdict) is the one that asks.
  bool Approved(const Role& role, const CompiledRule* rule) const;

  // Whether the host saw this refusal when it approved the plan.
  bool Approved(const v1::Refusal& refusal) const;

  // Whether this is a planned command with its run-time words filled in.
  bool Deferred(const Role& role) const;

  // Whether this is the system's program for a harmless builtin that the plan
  // uses, as /usr/bin/echo is for `echo`.
  bool IsBuiltinTwin(const Role& role) const;

 private:
  using Steps =
      absl::flat_hash_map<absl::string_view, std::vector<const v1::Step*>>;

  bool Describes(const v1::Step& step, const Role& role) const;

  const ProgramFinder& programs_;
  // Each by the program's base name.
  Steps asked_;
  Steps deferred_;
  absl::flat_hash_set<absl::string_view> twins_;
  absl::flat_hash_set<absl::string_view> asked_messages_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_PLANNED_STEPS_H_
