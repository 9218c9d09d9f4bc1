#ifndef BAILIFF_RUNNER_REGISTRIES_REGISTRIES_H_
#define BAILIFF_RUNNER_REGISTRIES_REGISTRIES_H_

// Learns which registries the user's package tools are set to use, for a run
// that installs.

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "bailiff/plan.h"
#include "runner/ports/learnt_access.h"
#include "sandbox/sandbox.h"

namespace bailiff::registries {

struct Learnt {
  // For the proxy. Nothing else here holds a secret.
  ports::LearntAccess access;
  // For the command: settings files by their names in the home, and variables.
  std::map<std::string, std::string> files;
  Variables variables;
  // On each tool that could not be asked, which then has no registries.
  std::vector<std::string> notes;
};

// For the plan's `registries`, so it does nothing for most plans.
Learnt Learn(const Scope& scope, const SandboxFactory::Options& machine,
             const v1::Plan& plan, const std::stop_token& stop);

// For a run that failed for want of the network: how it could get its packages,
// or "".
std::string AdviceOnInstalls(const Policy& policy, const v1::Plan& plan);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_REGISTRIES_H_
