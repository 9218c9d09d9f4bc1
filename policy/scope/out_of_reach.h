#ifndef BAILIFF_POLICY_SCOPE_OUT_OF_REACH_H_
#define BAILIFF_POLICY_SCOPE_OUT_OF_REACH_H_

#include <string>

#include "absl/status/statusor.h"
#include "policy/scope/scope.h"

namespace bailiff {

// The real path of the policy's audit log. It fails if a command could read or
// change the file, or send the path elsewhere.
absl::StatusOr<std::string> LocateLog(const Scope& scope);

// Fails if that holds for the file of any credential.
absl::Status CheckSecretFiles(const Scope& scope);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_SCOPE_OUT_OF_REACH_H_
