#ifndef BAILIFF_SERVE_OPTIONS_H_
#define BAILIFF_SERVE_OPTIONS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "bailiff/bailiff.hpp"
#include "bailiff/policy.h"

namespace bailiff::serve {

inline constexpr uint32_t kMaxRequestBytes = 16 << 20;

// What the host decides, and no client can change.
struct ServiceOptions {
  // For the first runner, and the model for the rest. A client's owner keys
  // become parts of this one. `approve` is not used.
  RunnerOptions runner;
  // Each folder directly inside one of these can be a runner's workspace.
  std::vector<std::string> workspace_parents;
  std::string device_id;
  uint32_t max_concurrent_runs = 64;
  // The client's approvals may give a resident more than the policy does.
  bool may_grant = false;
};

// A client can read and type into its owner's jobs, so by default it shares
// them only with servers that have the same policy and workspace. `source` is
// the name or the text of a policy that has no file.
std::string DefaultOwner(const Policy& policy, const std::string& source,
                         const std::string& workspace);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_OPTIONS_H_
