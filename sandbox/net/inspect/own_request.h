#ifndef BAILIFF_SANDBOX_NET_INSPECT_OWN_REQUEST_H_
#define BAILIFF_SANDBOX_NET_INSPECT_OWN_REQUEST_H_

#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "sandbox/net/route.h"

namespace bailiff::net {

// Makes a GET of the host's own, which the route's inspection judges as it does
// a command's. Only the passage's callbacks see the response. It is under TLS
// if the target is a tunnel. Blocks for at most ten seconds.
absl::Status GetForWatchers(const Target& target, const Route& route,
                            const std::string& path,
                            const std::stop_token& stop);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_OWN_REQUEST_H_
