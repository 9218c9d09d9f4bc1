#ifndef BAILIFF_POLICY_LOAD_VALIDATE_H_
#define BAILIFF_POLICY_LOAD_VALIDATE_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "policy/load/text/document.h"

namespace bailiff::loading {

// A short pattern can take long to compile, and a short example long to try on
// a large rule, so a policy's size alone does not bound its cost.
struct PatternBudget {
  int64_t instructions = 1'000'000;
  int64_t example_steps = 1'000'000'000;
};

absl::Status ValidateVersion(const Document& document);

// Checks every setting of one file, and its rules' examples. It also puts
// digests in lower case.
absl::Status Validate(Document& document, PatternBudget& budget);

// Refuses settings that are each valid and contradict one another. `documents`
// are the ones merged, in order; an error points into the last that took part.
absl::Status CheckConsistency(const v1::Policy& merged,
                              std::span<const Document* const> documents);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_VALIDATE_H_
