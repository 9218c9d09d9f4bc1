#ifndef BAILIFF_POLICY_DEFAULT_POLICY_H_
#define BAILIFF_POLICY_DEFAULT_POLICY_H_

#include "absl/status/statusor.h"
#include "bailiff/policy.h"

namespace bailiff {

// For a user who names none: builtin:everyday, which then accepts REDUCED, but
// on Linux no sandbox that would show hidden files.
absl::StatusOr<Policy> DefaultPolicy();

}  // namespace bailiff

#endif  // BAILIFF_POLICY_DEFAULT_POLICY_H_
