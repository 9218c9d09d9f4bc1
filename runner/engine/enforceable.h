#ifndef BAILIFF_RUNNER_ENGINE_ENFORCEABLE_H_
#define BAILIFF_RUNNER_ENGINE_ENFORCEABLE_H_

#include "absl/status/status.h"
#include "bailiff/policy.h"

namespace bailiff {

// Checks what only the sandbox and the network can judge of a policy. An error
// starts with FILE:LINE where one setting or rule is the cause.
absl::Status CheckEnforceable(const Policy& policy);

// Fails for settings that contradict each other, which a runner finds only as
// it starts a command.
absl::Status CheckSomeMachineSuffices(const Policy& policy);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_ENFORCEABLE_H_
