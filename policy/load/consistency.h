#ifndef BAILIFF_POLICY_LOAD_CONSISTENCY_H_
#define BAILIFF_POLICY_LOAD_CONSISTENCY_H_

#include <span>

#include "absl/status/status.h"
#include "bailiff/v1/policy.pb.h"
#include "policy/load/text/document.h"

namespace bailiff::loading {

// Refuses settings that are each valid and contradict one another. `documents`
// are the ones merged, in order; an error points into the last that took part.
absl::Status CheckConsistency(const v1::Policy& merged,
                              std::span<const Document* const> documents);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_CONSISTENCY_H_
