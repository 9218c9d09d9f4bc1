#ifndef BAILIFF_RUNNER_ENGINE_NETWORK_CALLBACKS_H_
#define BAILIFF_RUNNER_ENGINE_NETWORK_CALLBACKS_H_

#include <memory>

#include "runner/engine/launching.h"
#include "runner/engine/run_clock.h"

namespace bailiff {

// Lets a run's proxy ask the host for approvals and secrets, get its
// certificates, and write to the audit log. `means` outlives the run.
void SetNetworkCallbacks(const RunMeans& means, const v1::Limits& limits,
                         const internal::Launch& launch,
                         const std::shared_ptr<RunClock>& clock,
                         RunNetwork::Options& options);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_NETWORK_CALLBACKS_H_
