#ifndef BAILIFF_RUNNER_PORTS_HOST_ROUTER_H_
#define BAILIFF_RUNNER_PORTS_HOST_ROUTER_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bailiff/v1/result.pb.h"
#include "policy/network/host_rules.h"
#include "runner/ports/refusals.h"
#include "runner/ports/request_judge.h"
#include "runner/ports/upstream_proxies.h"
#include "sandbox/net/route.h"

namespace bailiff::ports {

// Decides each of one run's connections through the proxy, and remembers the
// refusals. Safe to share between threads.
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
    // Null unless some requests are to be read.
    std::shared_ptr<RequestJudge> requests;
    // As in `LearntAccess`.
    std::vector<LearntAccess::Request> pages;
    // As for an install: a refusal then suggests no more than reading.
    bool only_reads = false;
    std::shared_ptr<Refusals> refusals = std::make_shared<Refusals>();
  };

  explicit HostRouter(Options options) : options_(std::move(options)) {}

  // A `net::Router`.
  absl::StatusOr<net::Route> Route(const net::Target& target,
                                   const std::stop_token& stop);

  // The first 100 distinct ones.
  std::vector<v1::Violation> violations() const {
    return options_.refusals->all();
  }
  std::vector<v1::Violation> TakeViolations() {
    return options_.refusals->Take();
  }

 private:
  struct Way {
    net::Route route;
    // If set, there is no route.
    std::optional<v1::Refusal> refusal;
    // The address that it is about.
    std::string address;
    // Only `allow_request` leads there.
    bool limited = false;
  };

  HostRules::Judgement Judge(
      absl::FunctionRef<HostRules::Judgement(const HostRules&)> by) const;
  // Once, and other callers wait for it.
  void ReadPages(const std::stop_token& stop);
  absl::Status Admit(const HostName& host, uint16_t port,
                     const std::stop_token& stop);
  // Returns why not, if the answer is no.
  std::optional<v1::Reason> Ask(const HostName& host,
                                const v1::Violation& attempt,
                                const std::stop_token& stop);
  Addresses AddressesOf(const HostName& host) const;
  // For a host that has passed. `listed` is as for `HostRules::JudgeAddress`.
  absl::StatusOr<Way> FindWay(const HostName& host, const net::Target& target,
                              std::span<const HostPattern> listed) const;
  absl::StatusOr<Way> FindDirectWay(const HostName& host, uint16_t port,
                                    std::span<const HostPattern> listed) const;
  absl::StatusOr<Way> FindLimitedWay(const HostName& host,
                                     const net::Target& target,
                                     RequestJudge::Listing listing) const;

  const Options options_;
  std::once_flag pages_read_;
  mutable std::mutex mutex_;
  std::condition_variable_any answered_;
  // By host. Empty while the question is open.
  std::map<std::string, std::optional<bool>> answers_;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_HOST_ROUTER_H_
