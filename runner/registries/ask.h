#ifndef BAILIFF_RUNNER_REGISTRIES_ASK_H_
#define BAILIFF_RUNNER_REGISTRIES_ASK_H_

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "runner/registries/tool.h"
#include "sandbox/sandbox.h"

namespace bailiff::registries {

// Puts the tool's question in a sandbox of its own, and returns at least one
// answer. That sandbox shows the user's settings. It has no network, and
// nothing that a command could have written. `machine` is the run's.
absl::StatusOr<std::vector<std::string>> Ask(
    const Scope& scope, const SandboxFactory::Options& machine,
    const Tool& tool, const UserSettings& settings,
    const std::stop_token& stop);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_ASK_H_
