#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_ROUTE_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_ROUTE_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "base/net/address.h"
#include "sandbox/net/owners/socket_table.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// Those that a connection would arrive at.
std::vector<net::ListeningSocket> ListenersAt(const net::Endpoint& to);

// A way out of the sandbox, to a port of the host's loopback.
class GrantedRoute {
 public:
  explicit GrantedRoute(const internal::LoopbackRoute& spec);

  // Where a connection to `asked` goes, if this leads it anywhere.
  std::optional<net::Endpoint> Follow(const net::Endpoint& asked);

  // Whether it leads all connections to that port away from the sandbox.
  bool Occupies(uint16_t port) const {
    return port == port_ && listeners_.empty();
  }

 private:
  bool Trusts(uint64_t listener);

  uint16_t port_;
  uint16_t to_;
  std::set<uint64_t> listeners_;
  // The init of the job that had them, or 0. Its server may start again.
  pid_t job_ = 0;
  std::optional<uint64_t> job_began_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_ROUTE_H_
