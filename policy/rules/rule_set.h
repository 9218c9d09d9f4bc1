#ifndef BAILIFF_POLICY_RULES_RULE_SET_H_
#define BAILIFF_POLICY_RULES_RULE_SET_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "policy/rules/invocation.h"
#include "policy/rules/outcome.h"

namespace bailiff {

namespace matching {
class Matcher;
}

struct CompiledRule {
  // The rule as written.
  const v1::Rule* settings = nullptr;
  // Its id, or else its first program.
  std::string name;
  // Such as "policy.txtpb:12".
  std::string origin;
  // It can only make the other rules' verdict stricter, and grants nothing.
  bool narrowing = false;
};

struct Ruling {
  v1::Verdict verdict = v1::DENY;
  // The rule that decided. Null when the default verdict did.
  const CompiledRule* rule = nullptr;
  // Every ALLOW or ASK rule that matched, in any layer. The run gets the grants
  // of the policy's own. A ceiling's `may_run` lifts only that ceiling's
  // default.
  std::vector<const CompiledRule*> granting;
  // Set unless the verdict is ALLOW.
  v1::Reason reason = v1::REASON_UNSPECIFIED;
  std::string message;
  std::string suggestion;
};

// A policy's rules, indexed by program. Immutable, and safe to share between
// threads.
class RuleSet {
 public:
  struct Placement {
    // They must outlive this, and have no ceilings of their own.
    std::span<const RuleSet* const> ceilings;
    // If this is a ceiling itself, what refusals call it.
    absl::string_view ceiling_name;
  };

  // The rules must be valid, and their settings must outlive this.
  RuleSet(std::vector<CompiledRule> rules, v1::Verdict default_verdict,
          v1::ArgumentPolicy bounds, const Placement& placement = {});
  RuleSet(const RuleSet&) = delete;
  RuleSet& operator=(const RuleSet&) = delete;
  ~RuleSet();

  // The whole decision for one command: the strictest of its layers' rulings.
  Ruling Judge(const Invocation& invocation) const;

  // The ceilings, and last this one. Each has to allow a command by itself.
  std::span<const RuleSet* const> layers() const { return layers_; }
  // One layer's decision: the bounds on arguments, the strictest matching rule,
  // and else the default verdict.
  Ruling JudgeAlone(const Invocation& invocation) const;
  // Whether it is one of `all`.
  bool Holds(const CompiledRule* rule) const;
  v1::Verdict default_verdict() const { return default_verdict_; }

  // Whether this layer's default verdict or some rule could let a program start
  // from a writable path, `may_run` aside.
  bool MayAllowWritablePrograms() const;

  // Whether some arguments could make a bound, a DENY or an ASK apply to it.
  bool MayRestrict(const Invocation& invocation) const;

  // This layer's, in the order of the policy's `rule` list.
  std::span<const CompiledRule> all() const { return rules_; }

 private:
  using RuleNumbers = absl::InlinedVector<uint32_t, 16>;

  // One `program` of one rule.
  struct Entry {
    absl::string_view program;
    uint32_t rule = 0;
    // One more than the index of the entry before with this program, or 0.
    uint32_t previous = 0;
  };

  // The rules that name the invocation's program, in order.
  RuleNumbers Candidates(const Invocation& invocation) const;
  void AddCandidates(absl::string_view name, bool allow_rules_too,
                     RuleNumbers& numbers) const;
  void AddWindowsCandidates(const Invocation& invocation,
                            RuleNumbers& numbers) const;
  // With a dynamic word settled, unless the guard will settle it.
  matching::Fit FitOf(uint32_t number, const Invocation& invocation) const;
  // The DENY rule for a program that this command is another spelling of.
  std::optional<Ruling> DenyLaunched(Invocation invocation) const;
  // The verdict, the deciding rule and the grants, without narrowing rules.
  Ruling Decide(const Invocation& invocation,
                const RuleNumbers& candidates) const;
  void Narrow(const Invocation& invocation, const RuleNumbers& candidates,
              Ruling& ruling) const;
  void ExplainDefault(const Invocation& invocation,
                      const RuleNumbers& candidates, Ruling& ruling) const;

  std::vector<CompiledRule> rules_;
  std::unique_ptr<matching::Matcher[]> matchers_;
  std::vector<Entry> names_;
  std::vector<Entry> globs_;
  // Where each name's chain in `names_` starts, counted as `previous` is.
  absl::flat_hash_map<absl::string_view, uint32_t> last_entry_;
  v1::Verdict default_verdict_;
  v1::ArgumentPolicy bounds_;
  absl::InlinedVector<const RuleSet*, 1> layers_;
  absl::string_view ceiling_name_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_RULES_RULE_SET_H_
