#ifndef BAILIFF_POLICY_LOAD_CEILINGS_CEILING_H_
#define BAILIFF_POLICY_LOAD_CEILINGS_CEILING_H_

// Keeps a policy's settings within its ceilings. RuleSet does the same for
// verdicts, and policy/scope/under_ceiling.h for what depends on the host.

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "policy/load/merged.pb.h"
#include "policy/load/settings.h"

namespace bailiff::loading {

// Each is asked about every command.
inline constexpr int kMostCeilings = 16;

// One way in which a policy went beyond another.
struct Excess {
  // What the policy had. If `lacking`, the restriction that it did not have.
  Setting setting;
  bool lacking = false;
  // For a single value, the one that took its place.
  std::string bound;
  // For a rule's grant, the rule's index.
  int rule = -1;
};

// Cuts `policy` back to what `bound` gives, and adds the restrictions that it
// lacks. `bound` has its defaults filled in. Rules keep their verdicts and
// `may_run`, and `default_verdict` stays.
std::vector<Excess> Confine(const v1::Policy& bound, v1::Policy& policy);

// Records `ceiling`, and those above it, as ceilings of `policy`.
absl::Status AddCeiling(internal::MergedPolicy ceiling, absl::string_view name,
                        internal::MergedPolicy& policy);

// Confines `policy` to each of its recorded ceilings.
void ApplyCeilings(internal::MergedPolicy& policy);

// Refuses a client's policy unless adding it to the server's can only take
// away. A field is refused until field_bounds.cc opens it to clients.
absl::Status CheckOnlyNarrows(const v1::Policy& added,
                              const v1::Policy& server);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_CEILINGS_CEILING_H_
