#ifndef BAILIFF_POLICY_SCOPE_UNDER_CEILING_H_
#define BAILIFF_POLICY_SCOPE_UNDER_CEILING_H_

// The part of a ceiling that the policy's text cannot settle. A path beneath
// one of the ceiling's may be a link that leads elsewhere, or name a file that
// the ceiling hides. A variable that fits one of its patterns may be a secret.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "policy/scope/scope.h"

namespace bailiff {

// What commands get from `scope` and would not get from `bound`, in the same
// workspace. Each is words such as "read /data/key".
absl::StatusOr<std::vector<std::string>> ReachBeyond(const Scope& scope,
                                                     const Policy& bound);

// An error if `scope` reaches beyond one of its policy's ceilings.
absl::Status CheckUnderCeilings(const Scope& scope);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_SCOPE_UNDER_CEILING_H_
