#ifndef BAILIFF_SERVICES_RUNNER_PROBE_H_
#define BAILIFF_SERVICES_RUNNER_PROBE_H_

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/contract.pb.h"
#include "runner/engine/engine.h"

namespace bailiff {

// An ordinary run, with one time limit over all of it: approval, launch and the
// program itself.
absl::StatusOr<v1::ProbeResult> RunProbe(Engine& engine,
                                         const v1::ProbeRequest& request,
                                         const std::stop_token& stop);

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_PROBE_H_
