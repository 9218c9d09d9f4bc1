#include "sandbox/linux/launcher/network/held_sockets.h"

#include <netinet/tcp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "sandbox/linux/launcher/network/tcp_socket.h"
#include "sandbox/net/owners/socket_holders.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff {
namespace {

constexpr size_t kMostHeldSockets = 4096;
constexpr std::chrono::milliseconds kCheckStep(20);
// A look goes through every process, so they get rarer while nothing is new.
constexpr std::chrono::milliseconds kFirstRest(100);
constexpr std::chrono::seconds kLongestRest(2);

// The file broker needs the other half.
size_t DescriptorsToSpare() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur / 2;
}

}  // namespace

HeldSockets::Socket* HeldSockets::Add(Handle handle) {
  if (most_ == 0) most_ = std::min(kMostHeldSockets, DescriptorsToSpare());
  if (sockets_.size() >= most_) DropClosed(true);
  const absl::StatusOr<FileInfo> info = Stat(handle);
  if (sockets_.size() >= most_ || !info.ok()) return nullptr;
  rest_ = kFirstRest;
  const Clock::time_point soon = Clock::now() + rest_;
  next_look_ = sockets_.empty() ? soon : std::min(next_look_, soon);
  return &(sockets_[info->id.inode] = {SocketCopy(std::move(handle)),
                                       info->id.inode});
}

HeldSockets::Socket* HeldSockets::Find(uint64_t inode) {
  const auto found = sockets_.find(inode);
  return found == sockets_.end() ? nullptr : &found->second;
}

void HeldSockets::FreePort(uint16_t port, uint64_t wanted_by) {
  if (port != 0 && std::ranges::any_of(sockets_, [&](const auto& one) {
        return one.first != wanted_by &&
               LocalEnd(one.second.handle).port == port;
      })) {
    // The caller goes on using its own, even if it has just closed it.
    auto own = sockets_.extract(wanted_by);
    DropClosed(true, port);
    sockets_.insert(std::move(own));
  }
}

int HeldSockets::Tend() {
  if (sockets_.empty()) return -1;
  const Clock::time_point now = Clock::now();
  if (now < next_check_) return kCheckStep.count();
  next_check_ = now + kCheckStep;
  bool connecting = false;
  // While init has a copy, the other end would not see it close.
  std::erase_if(sockets_, [&](const auto& one) {
    const int state = TcpState(one.second.handle);
    connecting |= state == TCP_SYN_SENT;
    return state != TCP_CLOSE && state != TCP_SYN_SENT;
  });
  if (connecting) EndHopelessConnects();
  if (now >= next_look_) {
    DropClosed(false);
    next_look_ = now + rest_;
    rest_ = std::min<Clock::duration>(2 * rest_, kLongestRest);
  }
  return static_cast<int>(
      (connecting
           ? kCheckStep
           : std::chrono::ceil<std::chrono::milliseconds>(next_look_ - now))
          .count());
}

// Once its server has gone, nothing can sign the refusal of a sealed socket.
void HeldSockets::EndHopelessConnects() const {
  const auto listeners = net::HostListeners();
  if (!listeners.ok()) return;
  for (const auto& [inode, socket] : sockets_) {
    const uint16_t port = socket.peer_port;
    if (socket.sealed &&
        std::ranges::none_of(
            *listeners,
            [port](const auto& one) { return one.endpoint.port == port; }) &&
        TcpState(socket.handle) == TCP_SYN_SENT) {
      shutdown(socket.handle.get(), SHUT_RDWR);
    }
  }
}

void HeldSockets::DropClosed(bool at_once, uint16_t port) {
  const auto holders = net::SocketsOfDescendants(getpid());
  if (!holders.ok()) return;
  for (auto at = sockets_.begin(); at != sockets_.end();) {
    Socket& socket = at->second;
    const bool missing = !holders->pid_by_inode.contains(socket.inode) &&
                         (port == 0 || LocalEnd(socket.handle).port == port);
    const bool again = std::exchange(socket.missed, missing);
    at = missing && (at_once || again) ? sockets_.erase(at) : std::next(at);
  }
}

}  // namespace bailiff
