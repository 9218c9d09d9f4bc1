#ifndef BAILIFF_RUNNER_PORTS_UPSTREAM_PROXIES_H_
#define BAILIFF_RUNNER_PORTS_UPSTREAM_PROXIES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/host.h"
#include "policy/network/host_name.h"
#include "policy/network/host_pattern.h"

namespace bailiff::ports {

struct UpstreamProxy {
  HostName host;
  uint16_t port = 0;
  // For Proxy-Authorization, or empty.
  std::string authorization;
};

// The proxies that the host's own variables name.
class UpstreamProxies {
 public:
  // An error never repeats a variable's value, which may hold a password.
  static absl::StatusOr<UpstreamProxies> FromHost(const Host& host);

  // Null for a host that is reached directly.
  const UpstreamProxy* Choose(const HostName& host, uint16_t port,
                              bool tunnel) const;

 private:
  std::optional<UpstreamProxy> for_http_;
  std::optional<UpstreamProxy> for_tunnels_;
  std::vector<HostPattern> exempt_;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_UPSTREAM_PROXIES_H_
