#include "sandbox/linux/launcher/network/route.h"

#include <algorithm>
#include <iterator>

#include "sandbox/linux/launcher/calls/caller.h"
#include "sandbox/net/owners/socket_holders.h"

namespace bailiff {
namespace {

// Or 0. A command that takes init's name only narrows what is beneath it.
pid_t InitAbove(pid_t process) {
  while (process != 0 && ReadProcessFile(process, "comm") != "bailiff-init\n") {
    process = static_cast<pid_t>(
        StatusField(ReadProcessFile(process, "status"), "PPid", 10)
            .value_or(0));
  }
  return process;
}

}  // namespace

// The kernel prefers a listener with the address itself, and then a wildcard of
// its family.
std::vector<net::ListeningSocket> ListenersAt(const net::Endpoint& to) {
  auto all = net::HostListeners().value_or(std::vector<net::ListeningSocket>());
  std::vector<net::ListeningSocket> found;
  for (const net::IpAddress& address :
       {to.address, to.address.is_v4() ? net::IpAddress::V4(0) : to.address,
        net::IpAddress()}) {
    std::ranges::copy_if(all, std::back_inserter(found), [&](const auto& one) {
      return one.endpoint == net::Endpoint{address, to.port};
    });
    if (!found.empty()) break;
  }
  return found;
}

GrantedRoute::GrantedRoute(const internal::LoopbackRoute& spec)
    : port_(spec.port()),
      to_(spec.to()),
      listeners_(spec.listeners().begin(), spec.listeners().end()) {
  if (!spec.to_job() || listeners_.empty()) return;
  job_ = InitAbove(static_cast<pid_t>(
      net::FindSocketHolder(*listeners_.begin()).value_or(0)));
  job_began_ = net::ProcessStartTime(job_);
}

std::optional<net::Endpoint> GrantedRoute::Follow(const net::Endpoint& asked) {
  if (asked.port != port_ || (asked.address != net::kLoopbackV4 &&
                              asked.address != net::kLoopbackV6)) {
    return std::nullopt;
  }
  const net::Endpoint door{asked.address, to_};
  if (listeners_.empty()) return door;
  const std::vector<net::ListeningSocket> there = ListenersAt(door);
  if (there.empty() || !std::ranges::all_of(there, [this](const auto& one) {
        return Trusts(one.inode);
      })) {
    return std::nullopt;
  }
  return door;
}

bool GrantedRoute::Trusts(uint64_t listener) {
  if (listeners_.contains(listener)) return true;
  if (!job_began_) return false;
  const auto holders = net::SocketsOfDescendants(job_);
  if (!holders.ok() || !holders->pid_by_inode.contains(listener) ||
      net::ProcessStartTime(job_) != job_began_) {
    return false;
  }
  listeners_.insert(listener);
  return true;
}

}  // namespace bailiff
