#ifndef BAILIFF_RUNNER_ENGINE_INSTALLS_H_
#define BAILIFF_RUNNER_ENGINE_INSTALLS_H_

// What a run needs besides when its plan installs packages.

#include <stop_token>

#include "runner/engine/launching.h"
#include "runner/registries/registries.h"

namespace bailiff {

// Gives only a note where the sandbox can have no proxy.
registries::Learnt LearnRegistries(const RunMeans& means, const v1::Plan& plan,
                                   const std::stop_token& stop);

// With "~" as the home that the command has at this level.
Variables VariablesForInstall(const registries::Learnt& learnt,
                              const FileAccess& files, v1::Level level);

// For a run that failed for want of the network.
void AdviseOnInstalls(const Policy& policy, const v1::Plan& plan,
                      v1::RunResult& result);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_INSTALLS_H_
