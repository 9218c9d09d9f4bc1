#ifndef BAILIFF_POLICY_NETWORK_NETWORK_SETTINGS_H_
#define BAILIFF_POLICY_NETWORK_NETWORK_SETTINGS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "bailiff/v1/network.pb.h"
#include "bailiff/v1/plan.pb.h"
#include "base/net/address.h"

namespace bailiff {

// The policy's settings, widened by what the plan's rules grant.
v1::NetworkPolicy MergeNetworkGrants(const v1::NetworkPolicy& policy,
                                     const v1::Plan& plan);

// InvalidArgument for a setting that is malformed or contradicts another.
absl::Status ValidateNetworkSettings(const v1::NetworkPolicy& settings);

// FailedPrecondition for a setting that means nothing unless the command has a
// network of its own, or is `brokered`: init makes each of its connections.
absl::Status CheckEnforceableOnHostNetwork(const v1::NetworkPolicy& settings,
                                           bool brokered);

// `listen_port` and `publish` as one list without repeats.
std::vector<v1::PortMapping> PortsToPublish(const v1::NetworkPolicy& settings);

// `connect_port`, and the ports of the loopback that `allow_host` names, since
// programs do not ask a proxy for those. Less the `PortsToInspect`.
std::set<uint32_t> PortsToConnect(const v1::NetworkPolicy& settings);

// The ports of the loopback whose requests the proxy has to read, each with the
// name that the settings have for the host.
std::map<uint32_t, std::string> PortsToInspect(
    const v1::NetworkPolicy& settings);

// The same for entries such as "127.0.0.2:443". Go and Java ask no proxy for
// any address of the loopback.
std::set<net::Endpoint> AddressesToInspect(const v1::NetworkPolicy& settings);

// Whether they name any host whose requests the proxy has to read.
bool NeedsInspection(const v1::NetworkPolicy& settings);

// Whether any host can be reached, and so a proxy is needed.
bool NeedsProxy(const v1::NetworkPolicy& settings);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_NETWORK_NETWORK_SETTINGS_H_
