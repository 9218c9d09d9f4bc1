#ifndef BAILIFF_RUNNER_PORTS_HOST_ROUTER_H_
#define BAILIFF_RUNNER_PORTS_HOST_ROUTER_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bailiff/v1/result.pb.h"
#include "policy/network/host_rules.h"
#include "runner/ports/upstream_proxies.h"
#include "sandbox/net/route.h"

namespace bailiff::ports {

// Decides each of one run's requests to the proxy, and remembers the refusals.
// Safe to share between threads.
class HostRouter {
 public:
  using Addresses = absl::StatusOr<std::vector<net::IpAddress>>;

  struct Options {
    HostRules rules;
    UpstreamProxies upstream;
    std::function<Addresses(const std::string& name)> resolve;
    std::function<Addresses()> own_addresses;
    // May be null.
    std::function<bool(const v1::Violation&, std::stop_token)> approve;
    // May be null. What these rules allow by then passes too.
    std::function<std::shared_ptr<const HostRules>()> granted;
  };

  explicit HostRouter(Options options) : options_(std::move(options)) {}

  // A `net::Router`.
  absl::StatusOr<net::Route> Route(const net::Target& target,
                                   const std::stop_token& stop);

  // The first 100 distinct ones.
  std::vector<v1::Violation> violations() const;
  std::vector<v1::Violation> TakeViolations();

 private:
  HostRules::Judgement Judge(
      absl::FunctionRef<HostRules::Judgement(const HostRules&)> by) const;
  absl::Status Admit(const HostName& host, uint16_t port,
                     const std::stop_token& stop);
  // Returns why not, if the answer is no.
  std::optional<v1::Reason> Ask(const HostName& host,
                                const v1::Violation& attempt,
                                const std::stop_token& stop);
  Addresses AddressesOf(const HostName& host) const;
  absl::StatusOr<net::Route> RouteDirectly(const HostName& host, uint16_t port);
  absl::Status Refuse(v1::Violation violation);

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable_any answered_;
  // By host. Empty while the question is open.
  std::map<std::string, std::optional<bool>> answers_;
  std::vector<v1::Violation> violations_;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_HOST_ROUTER_H_
