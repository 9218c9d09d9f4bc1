#include "runner/ports/run_network.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "base/status_macros.h"
#include "policy/network/network_settings.h"
#include "runner/ports/host_router.h"
#include "runner/ports/loopback.h"
#include "runner/ports/network_hint.h"
#include "runner/ports/ownership.h"
#include "runner/ports/proxy_settings.h"
#include "sandbox/net/gateway.h"
#include "sandbox/net/owners/socket_holders.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff {
namespace {

// For each of the ports that has listeners on the host's loopback, their
// inodes.
using ListenersByPort = std::map<uint32_t, std::set<uint64_t>>;

absl::StatusOr<ListenersByPort> FindHostListeners(
    const std::vector<uint32_t>& ports) {
  ListenersByPort found;
  if (ports.empty()) return found;
  ASSIGN_OR_RETURN(const auto sockets, net::HostListeners());
  for (const net::ListeningSocket& socket : sockets) {
    if (socket.ServesLoopback() &&
        std::ranges::count(ports, socket.endpoint.port) > 0) {
      found[socket.endpoint.port].insert(socket.inode);
    }
  }
  return found;
}

// Once a job has let go of its port, whoever takes it next is a stranger.
bool IsStillHeld(uint32_t port, const std::set<uint64_t>& inodes) {
  auto now = FindHostListeners({port});
  return now.ok() && (*now)[port] == inodes;
}

Variables ProxyVariables(const net::Endpoint& proxy) {
  const std::string url = absl::StrCat("http://", proxy.ToString());
  // The sandbox's own loopback needs no proxy.
  const std::string exempt = "localhost,127.0.0.1,::1";
  return {
      {"http_proxy", url},  {"HTTP_PROXY", url},  {"https_proxy", url},
      {"HTTPS_PROXY", url}, {"all_proxy", url},   {"ALL_PROXY", url},
      {"no_proxy", exempt}, {"NO_PROXY", exempt}, {"NODE_USE_ENV_PROXY", "1"}};
}

// Java reads neither the proxy's variables nor a file of PEM. What the command
// has of its own comes last, and wins.
Variables TrustVariables(const net::Endpoint& proxy, const Variables& given) {
  Variables variables = ports::Trust::VariablesFor(ports::kTrustFolder);
  std::string& java = variables["JAVA_TOOL_OPTIONS"];
  for (const char* scheme : {"http", "https"}) {
    absl::StrAppend(&java, " -D", scheme,
                    ".proxyHost=", proxy.address.ToString(), " -D", scheme,
                    ".proxyPort=", proxy.port);
  }
  if (const auto own = given.find("JAVA_TOOL_OPTIONS"); own != given.end()) {
    absl::StrAppend(&java, " ", own->second);
  }
  return variables;
}

// The settings with the requests and credentials that were learnt.
v1::NetworkPolicy WithLearnt(v1::NetworkPolicy settings,
                             const ports::LearntAccess& learnt) {
  settings.mutable_allow_request()->Add(learnt.requests.begin(),
                                        learnt.requests.end());
  for (const ports::LearntAccess::Secret& secret : learnt.secrets) {
    *settings.add_credential() = secret.credential;
  }
  return settings;
}

absl::StatusOr<std::shared_ptr<ports::HostRouter>> MakeHostRouter(
    const RunNetwork::Options& options,
    std::shared_ptr<ports::Refusals> refusals,
    std::shared_ptr<ports::RequestJudge> requests) {
  ports::HostRouter::Options router{
      .resolve = net::ResolveName,
      .own_addresses = net::InterfaceAddresses,
      .approve = options.approve,
      .requests = std::move(requests),
      .pages = options.learnt.pages,
      .only_reads = !options.learnt.requests.empty(),
      .refusals = std::move(refusals)};
  ASSIGN_OR_RETURN(router.rules, ports::HostRules::Compile(options.settings));
  if (options.resident) router.granted = options.resident->hosts;
  if (options.host != nullptr) {
    ASSIGN_OR_RETURN(router.upstream,
                     ports::UpstreamProxies::FromHost(*options.host));
  }
  return std::make_shared<ports::HostRouter>(std::move(router));
}

}  // namespace

struct RunNetwork::State {
  absl::Status Publish(std::vector<v1::PortMapping> mappings);
  absl::Status OpenOutwardDoors(InsideNetwork& inside);
  absl::Status OpenInspectedDoors(InsideNetwork& inside);
  void RouteOutward();
  void RouteTo(uint32_t port, std::span<const net::Listener> door);
  internal::LoopbackRoute& AddRoute(uint32_t port, uint32_t to);
  absl::StatusOr<Variables> OpenProxyDoor(InsideNetwork& inside);
  absl::Status MakeProxy(const Options& options);
  void AddDoors(net::Door::Kind kind, std::vector<net::Listener> listeners,
                uint16_t port, const std::function<bool()>& still_open = {});
  bool IsPublishedInside(uint32_t port) const;

  absl::Mutex mutex;
  v1::NetworkPolicy settings;
  std::set<uint32_t> granted_ports;
  std::map<uint32_t, std::string> inspected_ports;
  std::vector<uint32_t> sibling_ports;
  ListenersByPort siblings;
  std::vector<internal::LoopbackRoute> routes;
  std::shared_ptr<ports::HostRouter> router;
  std::shared_ptr<ports::RequestJudge> requests;
  std::shared_ptr<ports::Trust> trust;
  ports::PortClaim claim;
  // Until `Attach` hands them to the gateway.
  std::vector<net::Door> doors;
  std::unique_ptr<net::Gateway> gateway;
  bool exclusive = false;
  bool closed = false;
};

absl::Status RunNetwork::State::Publish(std::vector<v1::PortMapping> mappings) {
  // A port that is drawn must not be one that a later mapping names.
  std::ranges::stable_partition(mappings, &v1::PortMapping::host);
  for (v1::PortMapping& mapping : mappings) {
    if (siblings.contains(mapping.host())) continue;
    if (claim.own_network()) {
      ASSIGN_OR_RETURN(auto listeners, ports::ReserveHostPort(mapping.host()));
      mapping.set_host(listeners[0].endpoint().port);
      AddDoors(net::Door::kInward, std::move(listeners), mapping.inside());
    } else {
      RETURN_IF_ERROR(ports::CheckHostPortIsFree(mapping.host()));
    }
    *claim.add_published() = mapping;
  }
  return absl::OkStatus();
}

absl::Status RunNetwork::State::OpenOutwardDoors(InsideNetwork& inside) {
  for (const net::Endpoint& at : AddressesToInspect(settings)) {
    if (requests == nullptr || IsPublishedInside(at.port)) continue;
    // Without it, only the programs that ask no proxy go without.
    absl::StatusOr<net::Listener> listener = net::Listener::Open(&inside, at);
    if (!listener.ok()) continue;
    claim.add_gateway_sockets(listener->inode());
    doors.push_back({.kind = net::Door::kProxy,
                     .listener = *std::move(listener),
                     .port = at.port,
                     .host = at.address.ToString()});
  }
  for (const uint32_t port : granted_ports) {
    ASSIGN_OR_RETURN(auto listeners, ports::ListenOnLoopback(&inside, port));
    AddDoors(net::Door::kOutward, std::move(listeners), port);
  }
  for (const auto& [port, inodes] : siblings) {
    // The run's own use of a number comes first.
    if (granted_ports.contains(port) || inspected_ports.contains(port) ||
        IsPublishedInside(port))
      continue;
    ASSIGN_OR_RETURN(auto listeners, ports::ListenOnLoopback(&inside, port));
    AddDoors(net::Door::kOutward, std::move(listeners), port,
             std::bind_front(IsStillHeld, port, inodes));
  }
  return absl::OkStatus();
}

absl::Status RunNetwork::State::OpenInspectedDoors(InsideNetwork& inside) {
  for (const auto& [port, host] : inspected_ports) {
    // On the host's network, the server itself has the port.
    auto listeners =
        ports::ListenOnLoopback(&inside, claim.brokered() ? 0 : port);
    // Another of the resident's commands has it.
    if (claim.resident() && absl::IsAlreadyExists(listeners.status())) continue;
    RETURN_IF_ERROR(listeners.status());
    if (claim.brokered()) RouteTo(port, *listeners);
    const size_t first = doors.size();
    AddDoors(net::Door::kProxy, *std::move(listeners), port);
    for (size_t i = first; i < doors.size(); ++i) doors[i].host = host;
  }
  return absl::OkStatus();
}

absl::Status RunNetwork::State::MakeProxy(const Options& options) {
  const auto refusals = std::make_shared<ports::Refusals>();
  if (NeedsInspection(settings)) {
    if (!options.trust || options.host == nullptr) {
      return absl::FailedPreconditionError("no requests can be read here");
    }
    ASSIGN_OR_RETURN(trust, options.trust());
    ASSIGN_OR_RETURN(requests, ports::RequestJudge::Create(
                                   options.settings, *options.host,
                                   {options.learnt, trust, refusals,
                                    options.ask_for_secret, options.record}));
  }
  ASSIGN_OR_RETURN(router, MakeHostRouter(options, refusals, requests));
  return absl::OkStatus();
}

// On the host's network these ports need no door.
void RunNetwork::State::RouteOutward() {
  for (const uint32_t port : granted_ports) AddRoute(port, port);
  for (const uint32_t port : sibling_ports) {
    if (inspected_ports.contains(port)) continue;
    internal::LoopbackRoute& route = AddRoute(port, port);
    route.set_to_job(true);
    route.mutable_listeners()->Add(siblings[port].begin(),
                                   siblings[port].end());
  }
}

// A stranger may listen on the door's port at the other address.
void RunNetwork::State::RouteTo(uint32_t port,
                                std::span<const net::Listener> door) {
  internal::LoopbackRoute& route = AddRoute(port, door[0].endpoint().port);
  for (const net::Listener& one : door) route.add_listeners(one.inode());
}

internal::LoopbackRoute& RunNetwork::State::AddRoute(uint32_t port,
                                                     uint32_t to) {
  internal::LoopbackRoute& route = routes.emplace_back();
  route.set_port(port);
  route.set_to(to);
  return route;
}

absl::StatusOr<Variables> RunNetwork::State::OpenProxyDoor(
    InsideNetwork& inside) {
  // A published number would lead the host into the proxy. Those that are drawn
  // stay open meanwhile, so that none comes twice.
  std::vector<net::Listener> drawn;
  do {
    ASSIGN_OR_RETURN(net::Listener listener,
                     net::Listener::Open(&inside, {net::kLoopbackV4, 0}));
    drawn.push_back(std::move(listener));
  } while (IsPublishedInside(drawn.back().endpoint().port));
  claim.add_gateway_sockets(drawn.back().inode());
  if (claim.brokered())
    RouteTo(drawn.back().endpoint().port, {&drawn.back(), 1});
  doors.push_back({net::Door::kProxy, std::move(drawn.back())});
  return ProxyVariables(doors.back().listener.endpoint());
}

void RunNetwork::State::AddDoors(net::Door::Kind kind,
                                 std::vector<net::Listener> listeners,
                                 uint16_t port,
                                 const std::function<bool()>& still_open) {
  for (net::Listener& listener : listeners) {
    claim.add_gateway_sockets(listener.inode());
    doors.push_back({kind, std::move(listener), port, still_open});
  }
}

bool RunNetwork::State::IsPublishedInside(uint32_t port) const {
  return std::ranges::count(claim.published(), port, &v1::PortMapping::inside) >
         0;
}

absl::StatusOr<std::shared_ptr<RunNetwork>> RunNetwork::Reserve(
    Options options) {
  // With the host's whole network, nothing more is needed.
  if (options.settings.share_host_network()) options.learnt = {};
  const v1::NetworkPolicy settings =
      WithLearnt(options.settings, options.learnt);
  RETURN_IF_ERROR(ValidateNetworkSettings(settings));
  if (!options.own_network) {
    RETURN_IF_ERROR(CheckEnforceableOnHostNetwork(settings, /*brokered=*/true));
  }
  auto state = std::make_unique<State>();
  state->claim.set_own_network(options.own_network);
  state->settings = settings;
  state->granted_ports = PortsToConnect(settings);
  state->inspected_ports = PortsToInspect(settings);
  state->sibling_ports = options.sibling_ports;
  ASSIGN_OR_RETURN(state->siblings, FindHostListeners(options.sibling_ports));
  std::vector<v1::PortMapping> mappings = PortsToPublish(settings);
  if (options.resident) {
    state->claim.set_resident(true);
    state->exclusive = options.resident->exclusive;
    for (const uint32_t port : PortsToConnect(options.resident->served)) {
      if (options.own_network) state->granted_ports.erase(port);
    }
    for (const v1::PortMapping& served :
         PortsToPublish(options.resident->served)) {
      std::erase_if(mappings, [&](const v1::PortMapping& one) {
        return one.inside() == served.inside() && one.host() == served.host();
      });
    }
  }
  if (NeedsProxy(settings) || (options.resident && options.resident->proxy)) {
    RETURN_IF_ERROR(state->MakeProxy(options));
  }
  if (options.publish) RETURN_IF_ERROR(state->Publish(std::move(mappings)));
  return std::shared_ptr<RunNetwork>(new RunNetwork(std::move(state)));
}

RunNetwork::RunNetwork(std::unique_ptr<State> state)
    : state_(std::move(state)) {}

RunNetwork::~RunNetwork() = default;

std::shared_ptr<const ports::Trust> RunNetwork::trust() const {
  return state_->trust;
}

absl::StatusOr<Variables> RunNetwork::Attach(
    std::shared_ptr<InsideNetwork> inside, const Variables& given) {
  State& state = *state_;
  const absl::MutexLock lock(&state.mutex);
  if (state.closed || state.claim.init_pid() != 0) {
    return absl::FailedPreconditionError("a run's network is attached once");
  }
  state.claim.set_init_pid(inside->init_pid());
  Variables variables;
  if (state.claim.own_network()) {
    RETURN_IF_ERROR(state.OpenOutwardDoors(*inside));
  } else if (inside->is_brokered()) {
    // Every process of the host can knock at its doors.
    state.exclusive = true;
    state.claim.set_brokered(true);
    for (const v1::PortMapping& port : PortsToPublish(state.settings)) {
      state.claim.add_open_ports(port.inside());
    }
    state.RouteOutward();
  } else {
    RETURN_IF_ERROR(
        CheckEnforceableOnHostNetwork(state.settings, /*brokered=*/false));
    return variables;
  }
  net::Gateway::Options gateway;
  if (state.router != nullptr) {
    RETURN_IF_ERROR(state.OpenInspectedDoors(*inside));
    ASSIGN_OR_RETURN(variables, state.OpenProxyDoor(*inside));
    variables.merge(ports::ProxyVariablesOfTools(
        state.doors.back().listener.endpoint(), state.settings, given));
    if (state.trust != nullptr) {
      variables.merge(
          TrustVariables(state.doors.back().listener.endpoint(), given));
      // npm reads that list for each connection, and will see no other's
      // certificate.
      if (state.settings.allow_host().empty() && !state.claim.resident() &&
          state.settings.unlisted_host() != v1::ASK) {
        variables["npm_config_cafile"] = variables["NODE_EXTRA_CA_CERTS"];
      }
    }
    gateway.router = std::bind_front(&ports::HostRouter::Route, state.router);
  }
  if (state.doors.empty()) return variables;
  for (net::Door& door : state.doors) {
    if (!state.exclusive || door.kind == net::Door::kInward) continue;
    door.admits = std::bind_front(IsClientOfRun, inside->init_pid());
  }
  gateway.inside = std::move(inside);
  gateway.doors = std::move(state.doors);
  ASSIGN_OR_RETURN(state.gateway, net::Gateway::Start(std::move(gateway)));
  return variables;
}

std::vector<internal::LoopbackRoute> RunNetwork::routes() const {
  const absl::MutexLock lock(&state_->mutex);
  return state_->routes;
}

std::vector<v1::PortMapping> RunNetwork::published() const {
  const absl::MutexLock lock(&state_->mutex);
  return {state_->claim.published().begin(), state_->claim.published().end()};
}

ports::PortClaim RunNetwork::claim() const {
  const absl::MutexLock lock(&state_->mutex);
  ports::PortClaim& claim = state_->claim;
  // Read only on demand, since most runs are never asked.
  if (claim.init_start_time() == 0) {
    claim.set_init_start_time(
        net::ProcessStartTime(claim.init_pid()).value_or(0));
  }
  return claim;
}

absl::StatusOr<std::vector<v1::PortMapping>> RunNetwork::Listening() const {
  return ListeningPorts(claim());
}

void RunNetwork::AddHint(absl::string_view complaints,
                         v1::RunResult& result) const {
  const absl::MutexLock lock(&state_->mutex);
  if (state_->requests != nullptr) {
    for (const std::string& note : state_->requests->TakeNotes()) {
      result.add_notes(note);
    }
  }
  if (!state_->claim.own_network() && !state_->claim.brokered()) return;
  std::string hint = ports::NetworkHint(complaints, state_->settings, result);
  if (!hint.empty()) result.add_notes(std::move(hint));
}

std::vector<v1::Violation> RunNetwork::TakeViolations() {
  if (state_->router == nullptr) return {};
  return state_->router->TakeViolations();
}

std::vector<v1::Violation> RunNetwork::Close() {
  const absl::MutexLock lock(&state_->mutex);
  state_->closed = true;
  state_->claim.clear_init_pid();
  state_->claim.clear_gateway_sockets();
  state_->doors.clear();
  state_->gateway.reset();
  return TakeViolations();
}

}  // namespace bailiff
