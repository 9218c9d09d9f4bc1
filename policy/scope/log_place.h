#ifndef BAILIFF_POLICY_SCOPE_LOG_PLACE_H_
#define BAILIFF_POLICY_SCOPE_LOG_PLACE_H_

#include <string>

#include "absl/status/statusor.h"
#include "policy/scope/scope.h"

namespace bailiff {

// The real path of the policy's audit log. It fails if a command could read or
// change the file, or send the path elsewhere.
absl::StatusOr<std::string> LocateLog(const Scope& scope);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_SCOPE_LOG_PLACE_H_
