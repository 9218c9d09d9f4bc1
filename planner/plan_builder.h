#ifndef BAILIFF_PLANNER_PLAN_BUILDER_H_
#define BAILIFF_PLANNER_PLAN_BUILDER_H_

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "bailiff/plan.h"
#include "planner/shell/syntax.h"
#include "planner/shell/value.h"
#include "policy/rules/refusal.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/scope.h"

namespace bailiff::planner {

// An index into `Plan.steps`.
using StepId = int;
inline constexpr StepId kNoStep = -1;

// Where a step belongs in the plan, and where it was written.
struct Site {
  StepId parent = kNoStep;
  int depth = 0;
  // Line 0 for what is not shell text.
  shell::Position position;
};

// Outside text as it appears in a step or a message: valid, and cut short.
std::string Excerpt(absl::string_view text);

// Collects a plan's steps and holds it to its limits. Once one is passed the
// plan is refused, and whatever is added later is dropped.
class PlanBuilder {
 public:
  PlanBuilder(const Scope& scope, bool guarded, PlannedRun& run)
      : scope_(scope), guarded_(guarded), run_(run) {}

  const Scope& scope() const { return scope_; }
  bool guarded() const { return guarded_; }
  v1::Verdict default_verdict() const;
  const v1::Plan& plan() const { return run_.plan; }

  // The new step is allowed until it is refused.
  StepId Add(v1::Step::Kind kind, const Site& site, absl::string_view text);
  StepId Add(v1::Step::Kind kind, const Site& site, absl::string_view text,
             std::span<const shell::Value> words);
  v1::Step& step(StepId id);
  void SetWords(StepId id, std::span<const shell::Value> words);

  // What the rules say of a program, given its files' names as they are.
  Ruling Judge(Invocation invocation) const;

  // Keeps the stricter of this verdict and the step's own.
  void Refuse(StepId id, v1::Verdict verdict, v1::Refusal refusal);
  // Adds a step that is denied, whatever the default verdict.
  void Deny(const Site& site, absl::string_view text, v1::Refusal refusal);
  // Gives the step a ruling, and the run the grants of its rules.
  void Apply(StepId id, const Ruling& ruling);
  // The same, but a `harmless` builtin needs no rule.
  void ApplyToBuiltin(StepId id, Ruling ruling, bool harmless);
  // Says more about a step that is allowed.
  void Remark(StepId id, std::string message);
  void Note(std::string note);

  // Gives the default verdict to what the planner cannot read.
  void Unreadable(const Site& site, absl::string_view text,
                  absl::string_view why);
  void Unreadable(StepId id, const Site& site, absl::string_view why);
  // For what only the run itself can show. Unreadable if no guard will run.
  void LeaveToGuard(const Site& site, absl::string_view text,
                    absl::string_view why);
  void LeaveToGuard(StepId id, const Site& site, absl::string_view why);
  bool left_to_guard() const { return left_to_guard_; }

  // Refuses the plan, whatever the default verdict.
  void Stop(const Site& site, absl::string_view text, absl::string_view why);
  bool stopped() const { return stopped_; }
  // Moves `site` one level in. False if the plan has stopped.
  bool Descend(Site& site, absl::string_view text);
  // Counts text that is read, maybe again. False if the plan has stopped.
  bool Spend(const Site& site, size_t bytes);

  // A step downloads a package, so it may read what `npm install` may.
  void FetchAsNpm();

  // Sets the plan's verdict, refusal and registries.
  void Finish();

 private:
  struct Refused {
    v1::Verdict verdict;
    v1::Refusal refusal;
  };

  v1::Step& Append(v1::Step::Kind kind, const Site& site,
                   absl::string_view text);
  void Grant(const CompiledRule& rule);

  const Scope& scope_;
  const bool guarded_;
  PlannedRun& run_;
  std::vector<Refused> refused_;
  std::vector<const CompiledRule*> granted_;
  absl::flat_hash_set<std::string> notes_;
  std::set<std::string> registries_;
  v1::Step dropped_;
  size_t spent_ = 0;
  bool stopped_ = false;
  bool left_to_guard_ = false;
};

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_PLAN_BUILDER_H_
