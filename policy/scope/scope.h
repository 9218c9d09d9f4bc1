#ifndef BAILIFF_POLICY_SCOPE_SCOPE_H_
#define BAILIFF_POLICY_SCOPE_SCOPE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/host.h"
#include "policy/environment/environment_rules.h"
#include "policy/files/file_access.h"
#include "policy/policy.h"
#include "policy/programs/program_finder.h"

namespace bailiff {

// A policy as it applies to one workspace on one host: everything that the
// planner and the exec guard judge by. Immutable.
struct Scope {
  static absl::StatusOr<std::shared_ptr<const Scope>> Create(
      const Policy& policy, const Host& host, const std::string& workspace,
      absl::string_view owner_key = "");

  const Platform& platform() const { return *host.platform; }

  Policy policy;
  Host host;
  FileAccess files;
  ProgramFinder programs;
  EnvironmentRules environment;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_SCOPE_SCOPE_H_
