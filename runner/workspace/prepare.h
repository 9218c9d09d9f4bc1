#ifndef BAILIFF_RUNNER_WORKSPACE_PREPARE_H_
#define BAILIFF_RUNNER_WORKSPACE_PREPARE_H_

#include <string>

#include "absl/status/status.h"
#include "bailiff/policy.h"
#include "base/host.h"

namespace bailiff {

// Makes what must exist before a workspace's Scope is made: its persistent
// home, and Bailiff's state folder if commands could otherwise make it first.
// Under most policies it changes nothing.
absl::Status PrepareWorkspace(const Policy& policy, const Host& host,
                              const std::string& workspace);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_WORKSPACE_PREPARE_H_
