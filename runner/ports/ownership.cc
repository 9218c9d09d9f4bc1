#include "runner/ports/ownership.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "sandbox/net/owners/socket_holders.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff {
namespace {

using Sockets = std::vector<net::ListeningSocket>;

// The kernel has no notice for a new listener, so a wait has to look again.
constexpr absl::Duration kFirstPause = absl::Milliseconds(2);
constexpr absl::Duration kLongestPause = absl::Milliseconds(100);

bool IsRunning(const PortClaim& claim) {
  return net::ProcessStartTime(claim.init_pid()) == claim.init_start_time();
}

bool IsGatewaySocket(const PortClaim& claim, uint64_t inode) {
  return std::ranges::count(claim.gateway_sockets(), inode) > 0;
}

// Only the run's own sockets can connect to its listener there.
bool IsSealed(const PortClaim& claim, uint32_t port) {
  return claim.brokered() && std::ranges::count(claim.open_ports(), port) == 0;
}

absl::Status CheckPortRange(uint32_t port) {
  if (port >= 1 && port <= UINT16_MAX) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(port, " is not a port from 1 to 65535"));
}

// Pairs of the run's port and the host's.
using PortPairs = std::set<std::pair<uint32_t, uint32_t>>;

// In a network of its own, whatever Bailiff did not open is the run's. In a
// resident's, only what its own processes alone listen on.
absl::StatusOr<PortPairs> ListeningInOwnNetwork(const PortClaim& claim) {
  ASSIGN_OR_RETURN(const Sockets sockets,
                   net::ListenersSeenBy(claim.init_pid()));
  net::SocketHolders tree;
  if (claim.resident()) {
    ASSIGN_OR_RETURN(tree, net::SocketsOfDescendants(claim.init_pid()));
  }
  std::map<uint32_t, bool> on_loopback;
  std::set<uint32_t> contested;
  for (const net::ListeningSocket& socket : sockets) {
    if (IsGatewaySocket(claim, socket.inode)) continue;
    if (claim.resident() && !tree.pid_by_inode.contains(socket.inode)) {
      contested.insert(socket.endpoint.port);
    }
    on_loopback[socket.endpoint.port] |= socket.ServesLoopback();
  }
  for (const uint32_t port : contested) on_loopback.erase(port);
  PortPairs pairs;
  for (const auto& [port, reachable] : on_loopback) {
    const size_t before = pairs.size();
    for (const v1::PortMapping& mapping : claim.published()) {
      if (reachable && mapping.inside() == port) {
        pairs.emplace(port, mapping.host());
      }
    }
    if (pairs.size() == before) pairs.emplace(port, 0);
  }
  return pairs;
}

absl::StatusOr<PortPairs> ListeningInHostNetwork(const PortClaim& claim) {
  ASSIGN_OR_RETURN(const Sockets sockets, net::HostListeners());
  ASSIGN_OR_RETURN(const net::SocketHolders tree,
                   net::SocketsOfDescendants(claim.init_pid()));
  std::map<uint32_t, bool> on_loopback;
  // By SO_REUSEPORT or in the other family, a stranger gets some connections.
  std::set<uint32_t> contested;
  for (const net::ListeningSocket& socket : sockets) {
    if (tree.pid_by_inode.contains(socket.inode)) {
      on_loopback[socket.endpoint.port] |= socket.ServesLoopback();
    } else if (socket.ServesLoopback()) {
      contested.insert(socket.endpoint.port);
    }
  }
  PortPairs pairs;
  for (const auto& [port, reachable] : on_loopback) {
    const bool open =
        reachable && !contested.contains(port) && !IsSealed(claim, port);
    pairs.emplace(port, open ? port : 0);
  }
  return pairs;
}

absl::StatusOr<Sockets> LoopbackListeners(uint32_t port) {
  ASSIGN_OR_RETURN(Sockets sockets, net::HostListeners());
  std::erase_if(sockets, [&](const net::ListeningSocket& socket) {
    return socket.endpoint.port != port || !socket.ServesLoopback();
  });
  return sockets;
}

// Empty if it is worth looking again.
absl::StatusOr<std::optional<v1::PortMapping>> FindListener(
    const PortClaim& claim, uint32_t port) {
  if (!claim.own_network()) {
    // Much cheaper than going through the processes.
    ASSIGN_OR_RETURN(const Sockets sockets, LoopbackListeners(port));
    if (sockets.empty()) return std::nullopt;
    if (std::ranges::count(sockets, 0U, &net::ListeningSocket::inode) > 0) {
      return absl::FailedPreconditionError(
          absl::StrCat("the owner of port ", port,
                       " is unknown: the system's table names none"));
    }
  }
  const bool is_host_port =
      std::ranges::count(claim.published(), port, &v1::PortMapping::host) > 0;
  const bool is_inside_port =
      std::ranges::count(claim.published(), port, &v1::PortMapping::inside) > 0;
  ASSIGN_OR_RETURN(const auto listening, ListeningPorts(claim));
  for (const v1::PortMapping& mapping : listening) {
    if ((is_host_port ? mapping.host() : mapping.inside()) != port) continue;
    const bool apart = claim.own_network() || IsSealed(claim, port);
    if (mapping.host() != 0 || (apart && claim.resident())) {
      return mapping;
    }
    if (apart && !is_inside_port) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the job listens on port ", port,
          ", but the host cannot reach it. To publish it, add: network { "
          "listen_port: ",
          port, " }"));
    }
  }
  return std::nullopt;
}

void SetHolder(std::optional<int64_t> pid, v1::PortStatus& status) {
  if (!pid) return;
  status.set_pid(*pid);
  status.set_program(ToValidUtf8(net::ProgramOfProcess(*pid)));
}

// The process behind a published port, if one listens yet.
std::optional<int64_t> ProcessBehind(const PortClaim& claim, uint32_t port) {
  const auto mapping =
      std::ranges::find(claim.published(), port, &v1::PortMapping::host);
  const auto sockets = net::ListenersSeenBy(claim.init_pid());
  const auto tree = net::SocketsOfDescendants(claim.init_pid());
  if (mapping == claim.published().end() || !sockets.ok() || !tree.ok()) {
    return std::nullopt;
  }
  for (const net::ListeningSocket& socket : *sockets) {
    const auto holder = tree->pid_by_inode.find(socket.inode);
    if (socket.endpoint.port == mapping->inside() &&
        holder != tree->pid_by_inode.end()) {
      return holder->second;
    }
  }
  return std::nullopt;
}

v1::PortStatus OwnerOfSocket(const net::ListeningSocket& socket,
                             const std::map<std::string, PortClaim>& jobs,
                             absl::string_view this_job) {
  v1::PortStatus status;
  if (socket.inode == 0) {
    status.set_owner(v1::PortStatus::UNKNOWN);
    return status;
  }
  bool saw_every_job = true;
  for (const auto& [id, claim] : jobs) {
    if (claim.own_network()) {
      if (!IsGatewaySocket(claim, socket.inode)) continue;
      SetHolder(ProcessBehind(claim, socket.endpoint.port), status);
    } else {
      if (!IsRunning(claim)) continue;
      const auto tree = net::SocketsOfDescendants(claim.init_pid());
      saw_every_job &= tree.ok() && tree->complete;
      if (!tree.ok() || !tree->pid_by_inode.contains(socket.inode)) continue;
      SetHolder(tree->pid_by_inode.at(socket.inode), status);
    }
    status.set_owner(id == this_job ? v1::PortStatus::THIS_JOB
                                    : v1::PortStatus::OTHER_JOB);
    status.set_job_id(id);
    return status;
  }
  SetHolder(net::FindSocketHolder(socket.inode), status);
  const bool certain = saw_every_job || status.pid() != 0 || !socket.same_user;
  status.set_owner(certain ? v1::PortStatus::FOREIGN : v1::PortStatus::UNKNOWN);
  return status;
}

// Of a port's several listeners, the one furthest from the caller counts.
int Strangeness(v1::PortStatus::Owner owner) {
  constexpr v1::PortStatus::Owner kOrder[] = {
      v1::PortStatus::FREE, v1::PortStatus::THIS_JOB, v1::PortStatus::OTHER_JOB,
      v1::PortStatus::UNKNOWN, v1::PortStatus::FOREIGN};
  return std::ranges::find(kOrder, owner) - kOrder;
}

}  // namespace

absl::StatusOr<std::vector<v1::PortMapping>> ListeningPorts(
    const PortClaim& claim) {
  std::vector<v1::PortMapping> mappings;
  if (claim.init_pid() == 0) return mappings;
  const absl::StatusOr<PortPairs> pairs = claim.own_network()
                                              ? ListeningInOwnNetwork(claim)
                                              : ListeningInHostNetwork(claim);
  // Afterwards, so that what was read is known to be the run's.
  if (!IsRunning(claim)) return mappings;
  if (!pairs.ok()) return pairs.status();
  for (const auto& [inside, host] : *pairs) {
    mappings.emplace_back().set_inside(inside);
    mappings.back().set_host(host);
  }
  return mappings;
}

absl::StatusOr<v1::PortMapping> WaitForListener(const PortClaim& claim,
                                                uint32_t port,
                                                absl::Time deadline,
                                                std::stop_token stop) {
  RETURN_IF_ERROR(CheckPortRange(port));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  for (absl::Duration pause = kFirstPause; !stop.stop_requested();
       pause = std::min(pause * 1.5, kLongestPause)) {
    const auto found = FindListener(claim, port);
    if (found.ok() && found->has_value()) return **found;
    // A process that is exiting loses its tables a moment before it ends.
    if (!found.ok() && !absl::IsNotFound(found.status())) return found.status();
    if (!IsRunning(claim)) {
      return absl::AbortedError(
          absl::StrCat("the job ended without listening on port ", port));
    }
    const absl::Duration left = deadline - absl::Now();
    if (left <= absl::ZeroDuration()) {
      return absl::DeadlineExceededError(absl::StrCat(
          "the job is not yet the only listener on the loopback's port ",
          port));
    }
    stopped.wait_for(lock, stop,
                     absl::ToChronoMicroseconds(std::min(pause, left)),
                     [] { return false; });
  }
  return absl::CancelledError("the wait was cancelled");
}

absl::StatusOr<v1::PortStatus> CheckPortOwner(
    uint32_t port, const std::map<std::string, PortClaim>& jobs,
    absl::string_view this_job) {
  RETURN_IF_ERROR(CheckPortRange(port));
  const absl::StatusOr<Sockets> sockets = LoopbackListeners(port);
  v1::PortStatus status;
  status.set_owner(sockets.ok() ? v1::PortStatus::FREE
                                : v1::PortStatus::UNKNOWN);
  for (const net::ListeningSocket& socket : sockets.value_or(Sockets())) {
    const v1::PortStatus one = OwnerOfSocket(socket, jobs, this_job);
    if (Strangeness(one.owner()) > Strangeness(status.owner())) status = one;
    if (status.owner() == v1::PortStatus::FOREIGN) break;
  }
  status.set_port(port);
  return status;
}

std::vector<uint32_t> UncontestedPorts(const PortClaim& claim) {
  const auto uncontested = [&](uint32_t port) {
    const auto status = CheckPortOwner(port, {{"this", claim}}, "this");
    return status.ok() && (status->owner() == v1::PortStatus::THIS_JOB ||
                           status->owner() == v1::PortStatus::FREE);
  };
  std::vector<uint32_t> ports;
  for (const v1::PortMapping& mapping : claim.published()) {
    if (claim.own_network() || uncontested(mapping.host())) {
      ports.push_back(mapping.host());
    }
  }
  return ports;
}

bool IsClientOfRun(int64_t init_pid, const Handle& accepted) {
  const uint64_t client = net::ClientOf(accepted, init_pid);
  const auto tree = net::SocketsOfDescendants(init_pid);
  return tree.ok() && tree->pid_by_inode.contains(client);
}

std::string DescribeHolder(const v1::PortStatus& status) {
  if (status.pid() == 0) return "another process";
  if (status.program().empty()) return absl::StrCat("pid ", status.pid());
  return absl::StrCat("pid ", status.pid(), " (",
                      EscapeForDisplay(status.program()), ")");
}

}  // namespace bailiff
