#ifndef BAILIFF_RUNNER_PORTS_LOOPBACK_H_
#define BAILIFF_RUNNER_PORTS_LOOPBACK_H_

// A port of a loopback, which is both 127.0.0.1 and, if there is one, ::1.

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "sandbox/inside_network.h"
#include "sandbox/net/socket.h"

namespace bailiff::ports {

// One listener for each address. Port 0 is any that is free on both.
absl::StatusOr<std::vector<net::Listener>> ListenOnLoopback(
    InsideNetwork* network, uint16_t port);

// The same on the host, where the error for a port in use names its holder.
absl::StatusOr<std::vector<net::Listener>> ReserveHostPort(uint16_t port);

// Fails as `ReserveHostPort` would, and holds nothing.
absl::Status CheckHostPortIsFree(uint16_t port);

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_LOOPBACK_H_
