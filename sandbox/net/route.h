#ifndef BAILIFF_SANDBOX_NET_ROUTE_H_
#define BAILIFF_SANDBOX_NET_ROUTE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/net/address.h"

namespace bailiff::net {

struct Inspection;

// Where a command asks the proxy to go.
struct Target {
  // As the command wrote it: any bytes at all.
  std::string host;
  uint16_t port = 0;
  // CONNECT or SOCKS, and not a plain HTTP request.
  bool tunnel = false;

  bool operator==(const Target&) const = default;
};

// How to get there. The proxy passes on nothing of `Target::host` itself.
struct Route {
  // The host that was judged, as a URL would have it.
  std::string host;
  // The host's, or those of an upstream HTTP proxy.
  std::vector<Endpoint> endpoints;
  bool upstream = false;
  // The value of Proxy-Authorization for the upstream proxy, if it needs one.
  std::string authorization;
  // If set, the proxy reads each request, and ends TLS to do so.
  std::shared_ptr<const Inspection> inspection;
};

// PermissionDenied is a refusal, and the command is shown any error's message.
// It may block, is called on several threads at once, and may outlast the
// gateway, which stops the token.
using Router =
    std::function<absl::StatusOr<Route>(const Target&, std::stop_token)>;

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_ROUTE_H_
