#ifndef BAILIFF_RUNNER_PORTS_NETWORK_HINT_H_
#define BAILIFF_RUNNER_PORTS_NETWORK_HINT_H_

// A connection that does not go to the proxy fails inside the sandbox's own
// network, where nothing records it. Only the command's complaint shows it.

#include <string>

#include "absl/strings/string_view.h"
#include "bailiff/v1/network.pb.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff::ports {

// A note with the mend, or "". `complaints` is the end of what the command
// wrote, of which only a host's name and a port are repeated. `settings` are
// those of a run that had a network of its own.
std::string NetworkHint(absl::string_view complaints,
                        const v1::NetworkPolicy& settings,
                        const v1::RunResult& result);

// Whether the run failed, and shows some sign that it could not reach a host.
bool LackedNetwork(absl::string_view complaints, const v1::RunResult& result);

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_NETWORK_HINT_H_
