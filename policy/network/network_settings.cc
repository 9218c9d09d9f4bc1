#include "policy/network/network_settings.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "policy/network/credentials.h"
#include "policy/network/host_rules.h"
#include "policy/network/request_pattern.h"

namespace bailiff {
namespace {

// Each costs two of the host's descriptors.
constexpr size_t kMaxPorts = 256;

absl::Status CheckPortNumber(absl::string_view field, uint32_t port) {
  if (port >= 1 && port <= UINT16_MAX) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "network.", field, " is ", port, ", and a port is from 1 to 65535"));
}

absl::Status CheckPortNumbers(const v1::NetworkPolicy& settings) {
  for (const uint32_t port : settings.listen_port()) {
    RETURN_IF_ERROR(CheckPortNumber("listen_port", port));
  }
  for (const uint32_t port : settings.connect_port()) {
    RETURN_IF_ERROR(CheckPortNumber("connect_port", port));
  }
  for (const v1::PortMapping& mapping : settings.publish()) {
    RETURN_IF_ERROR(CheckPortNumber("publish.inside", mapping.inside()));
    if (mapping.host() == 0) continue;
    RETURN_IF_ERROR(CheckPortNumber("publish.host", mapping.host()));
  }
  return absl::OkStatus();
}

absl::Status CheckPortsAgree(const v1::NetworkPolicy& settings) {
  const std::set<uint32_t> granted = PortsToConnect(settings);
  const std::vector<v1::PortMapping> mappings = PortsToPublish(settings);
  if (granted.size() + mappings.size() > kMaxPorts) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the network settings name more than ", kMaxPorts, " ports"));
  }
  std::set<uint32_t> taken;
  for (const v1::PortMapping& mapping : mappings) {
    if (granted.contains(mapping.inside())) {
      return absl::InvalidArgumentError(absl::StrCat(
          "network.connect_port ", mapping.inside(),
          " is also a port to publish: it cannot lead both out and in"));
    }
    if (mapping.host() != 0 && !taken.insert(mapping.host()).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("network.publish gives the host's port ", mapping.host(),
                       " to two different ports inside"));
    }
  }
  return absl::OkStatus();
}

// The first setting that only a network namespace can enforce, or "".
absl::string_view SettingThatNeedsOwnNetwork(
    const v1::NetworkPolicy& settings) {
  if (!settings.allow_host().empty()) return "allow_host";
  if (!settings.deny_host().empty()) return "deny_host";
  if (!settings.allow_request().empty()) return "allow_request";
  if (!settings.credential().empty()) return "credential";
  if (settings.unlisted_host() == v1::ASK) return "unlisted_host";
  for (const v1::PortMapping& mapping : settings.publish()) {
    if (mapping.host() != mapping.inside()) return "publish on another port";
  }
  return "";
}

absl::Status CheckRequestSettings(const v1::NetworkPolicy& settings) {
  const auto named = [](absl::string_view field, const absl::Status& fault) {
    return fault.ok() ? fault
                      : absl::InvalidArgumentError(absl::StrCat(
                            "network.", field, " ", fault.message()));
  };
  for (const v1::RequestRule& rule : settings.allow_request()) {
    RETURN_IF_ERROR(
        named("allow_request", ports::RequestPattern::Compile(rule).status()));
  }
  for (const v1::Credential& credential : settings.credential()) {
    RETURN_IF_ERROR(named("credential", ports::ValidateCredential(credential)));
    ASSIGN_OR_RETURN(const auto pattern, ports::RequestPattern::Compile(
                                             ports::RequestsOf(credential)));
    for (const v1::PortMapping& own : PortsToPublish(settings)) {
      if (!pattern.NamesHost({"localhost"}, own.host())) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          "network.credential ", credential.variable(),
          " would go to the command's own server on port ", own.inside(),
          ", which is published where the credential's host is"));
    }
  }
  return absl::OkStatus();
}

// Adds the ports that entries such as "localhost:4873" name.
void AddLocalPorts(const google::protobuf::RepeatedPtrField<std::string>& hosts,
                   std::map<uint32_t, std::string>& found) {
  for (const std::string& text : hosts) {
    const auto pattern = ports::HostPattern::Parse(text);
    const uint16_t port = pattern.ok() ? pattern->port().value_or(0) : 0;
    if (port == 0) continue;
    if (const auto name = pattern->AsLocalhost(port))
      found.emplace(port, name->text);
  }
}

std::set<uint32_t> OpenLoopbackPorts(const v1::NetworkPolicy& settings) {
  const auto rules = ports::HostRules::Compile(settings);
  if (!rules.ok()) return {};
  const std::vector<uint16_t> numbers = rules->LoopbackPorts();
  return {numbers.begin(), numbers.end()};
}

}  // namespace

v1::NetworkPolicy MergeNetworkGrants(const v1::NetworkPolicy& policy,
                                     const v1::Plan& plan) {
  v1::NetworkPolicy merged = policy;
  bool ask = policy.unlisted_host() == v1::ASK;
  bool never_ask = false;
  bool granted_host_network = false;
  for (const v1::RuleGrant& grant : plan.grants()) {
    merged.MergeFrom(grant.network());
    ask |= grant.network().unlisted_host() == v1::ASK;
    never_ask |= grant.network().unlisted_host() == v1::DENY;
    granted_host_network |= grant.network().share_host_network();
  }
  // The order of the steps must not matter, as it does for MergeFrom.
  if (ask) merged.set_unlisted_host(never_ask ? v1::DENY : v1::ASK);
  if (granted_host_network || policy.share_host_network()) {
    merged.set_share_host_network(true);
  }
  // The whole network includes whatever else was allowed. `deny_host` stays,
  // and is then an error, as is a policy that contradicts itself.
  if (policy.share_host_network() ? !NeedsProxy(policy)
                                  : granted_host_network) {
    merged.clear_allow_host();
    merged.clear_unlisted_host();
    merged.clear_allow_request();
    // No proxy is left to give them.
    if (!policy.share_host_network()) merged.clear_credential();
  }
  return merged;
}

absl::Status ValidateNetworkSettings(const v1::NetworkPolicy& settings) {
  RETURN_IF_ERROR(CheckPortNumbers(settings));
  RETURN_IF_ERROR(CheckPortsAgree(settings));
  RETURN_IF_ERROR(ports::HostRules::Compile(settings).status());
  RETURN_IF_ERROR(CheckRequestSettings(settings));
  const absl::string_view setting = SettingThatNeedsOwnNetwork(settings);
  if (!settings.share_host_network() || setting.empty()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("network.", setting,
                   " cannot be enforced together with share_host_network"));
}

absl::Status CheckEnforceableOnHostNetwork(const v1::NetworkPolicy& settings,
                                           bool brokered) {
  v1::NetworkPolicy ports;
  *ports.mutable_publish() = settings.publish();
  const absl::string_view setting =
      SettingThatNeedsOwnNetwork(brokered ? ports : settings);
  if (setting.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "network.", setting,
      " cannot be enforced: it needs a network namespace, which only the FULL "
      "level has",
      SettingThatNeedsOwnNetwork(ports) == setting
          ? ""
          : ", or the broker at Linux's REDUCED level"));
}

std::vector<v1::PortMapping> PortsToPublish(const v1::NetworkPolicy& settings) {
  std::vector<v1::PortMapping> mappings;
  std::set<std::pair<uint32_t, uint32_t>> seen;
  const auto add = [&](uint32_t inside, uint32_t host) {
    if (!seen.emplace(inside, host).second) return;
    mappings.emplace_back().set_inside(inside);
    mappings.back().set_host(host);
  };
  for (const uint32_t port : settings.listen_port()) add(port, port);
  for (const v1::PortMapping& mapping : settings.publish()) {
    add(mapping.inside(), mapping.host());
  }
  return mappings;
}

std::set<uint32_t> PortsToConnect(const v1::NetworkPolicy& settings) {
  std::set<uint32_t> numbers = OpenLoopbackPorts(settings);
  for (const auto& [port, name] : PortsToInspect(settings)) numbers.erase(port);
  // A port that the command serves itself stays its own.
  for (const v1::PortMapping& own : PortsToPublish(settings)) {
    numbers.erase(own.inside());
  }
  numbers.insert(settings.connect_port().begin(),
                 settings.connect_port().end());
  return numbers;
}

std::map<uint32_t, std::string> PortsToInspect(
    const v1::NetworkPolicy& settings) {
  std::map<uint32_t, std::string> found;
  if (!NeedsInspection(settings)) return found;
  const std::set<uint32_t> open = OpenLoopbackPorts(settings);
  AddLocalPorts(settings.allow_host(), found);
  std::erase_if(found,
                [&](const auto& one) { return !open.contains(one.first); });
  for (const v1::RequestRule& rule : settings.allow_request()) {
    AddLocalPorts(rule.host(), found);
  }
  // One that takes every request is read only for a credential.
  std::erase_if(found, [&](const auto& one) {
    return open.contains(one.first) &&
           std::ranges::none_of(settings.credential(), [&](const auto& bound) {
             const auto pattern =
                 ports::RequestPattern::Compile(ports::RequestsOf(bound));
             return pattern.ok() &&
                    pattern->NamesHost({"localhost"}, one.first);
           });
  });
  for (const uint32_t port : settings.connect_port()) found.erase(port);
  for (const v1::PortMapping& own : PortsToPublish(settings)) {
    found.erase(own.inside());
  }
  return found;
}

std::set<net::Endpoint> AddressesToInspect(const v1::NetworkPolicy& settings) {
  std::set<net::Endpoint> found;
  const auto add = [&](const auto& entry) {
    for (const std::string& text : entry.host()) {
      const auto host = ports::HostPattern::Parse(text);
      if (host.ok() && host->IsLoopback() && host->port() && host->range() &&
          host->range()->bits == 128 && !host->AsLocalhost(*host->port())) {
        found.insert({host->range()->base, *host->port()});
      }
    }
  };
  std::ranges::for_each(settings.allow_request(), add);
  std::ranges::for_each(settings.credential(), add);
  return found;
}

bool NeedsInspection(const v1::NetworkPolicy& settings) {
  return !settings.allow_request().empty() || !settings.credential().empty();
}

bool NeedsProxy(const v1::NetworkPolicy& settings) {
  return !settings.allow_host().empty() || !settings.allow_request().empty() ||
         settings.unlisted_host() == v1::ASK;
}

}  // namespace bailiff
