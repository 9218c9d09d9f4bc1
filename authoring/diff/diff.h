#ifndef BAILIFF_AUTHORING_DIFF_DIFF_H_
#define BAILIFF_AUTHORING_DIFF_DIFF_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/policy.h"
#include "base/host.h"

namespace bailiff::authoring {

// One thing that a new policy permits and the old did not.
struct Widening {
  // Such as "policy.txtpb:12", in the old policy for what was removed.
  std::string origin;
  std::string change;
  // For rules, a command that both policies were asked about. Empty where they
  // cannot be shown to be the same and no such command was found.
  std::string example;
};

// Paths are compared as they would be in `workspace`.
absl::StatusOr<std::vector<Widening>> FindWidenings(
    const Policy& before, const Policy& after, const Host& host,
    const std::string& workspace);

// The part of that for verdicts, scripts and `may_run`.
absl::Status AddRuleWidenings(const Policy& before, const Policy& after,
                              std::vector<Widening>& found);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_DIFF_DIFF_H_
