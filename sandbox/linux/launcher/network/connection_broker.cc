#include "sandbox/linux/launcher/network/connection_broker.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sandbox/linux/launcher/calls/caller.h"
#include "sandbox/linux/launcher/calls/process_memory.h"
#include "sandbox/linux/launcher/network/tcp_socket.h"
#include "sandbox/linux/wire/landlock_abi.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff {
namespace {

constexpr std::chrono::milliseconds kWaiterStep(10);
constexpr size_t kMostWaiters = 256;
// In place of an errno.
constexpr int kCannotSeal = -1;

std::string DescriptorOfCall(const seccomp_notif& call) {
  return ProcessPath(static_cast<pid_t>(call.pid),
                     absl::StrCat("fd/", static_cast<int>(call.data.args[0])));
}

int ReadEndpoint(const seccomp_notif& call, const Handle& socket,
                 net::Endpoint& endpoint) {
  const auto size = static_cast<uint32_t>(call.data.args[2]);
  if (size > sizeof(sockaddr_storage)) return EINVAL;
  std::string bytes(size, '\0');
  if (!ProcessMemory(static_cast<pid_t>(call.pid))
           .Read(call.data.args[1], bytes)
           .ok()) {
    return EFAULT;
  }
  return FromKernelAddress(SocketOption(socket, SO_DOMAIN), bytes, endpoint);
}

}  // namespace

bool ConnectionBroker::Serve(const seccomp_notif& call) {
  const int number = call.data.nr;
  if (number == SYS_socket) return Create(call);
  if (number != SYS_bind && number != SYS_listen && number != SYS_connect) {
    return false;
  }
  struct stat info{};
  const bool open = stat(DescriptorOfCall(call).c_str(), &info) == 0;
  if (!open || !S_ISSOCK(info.st_mode)) {
    listener_.Answer(call.id, open ? ENOTSOCK : EBADF);
    return true;
  }
  Socket* socket = held_.Find(info.st_ino);
  if (socket == nullptr) {
    ServeOther(call, info.st_ino);
    return true;
  }
  const int error = number == SYS_bind ? Bind(call, *socket)
                    : number == SYS_listen
                        ? Listen(*socket, static_cast<int>(call.data.args[1]))
                        : Connect(call, *socket);
  if (error == kCannotSeal) return false;
  if (error == EINTR) {
    Await(call, *socket);
    return true;
  }
  // First, so that the caller's `close` is the last.
  if (const int state = TcpState(socket->handle);
      state != TCP_CLOSE && state != TCP_SYN_SENT) {
    held_.Drop(info.st_ino);
  }
  listener_.Answer(call.id, error);
  return true;
}

bool ConnectionBroker::Create(const seccomp_notif& call) {
  const auto family = static_cast<int>(call.data.args[0]);
  const auto type = static_cast<int>(call.data.args[1]);
  const auto protocol = static_cast<int>(call.data.args[2]);
  if ((family != AF_INET && family != AF_INET6) ||
      (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) != SOCK_STREAM) {
    return false;
  }
  if (protocol != 0 && protocol != IPPROTO_TCP) {
    // As from a kernel without it, so that programs fall back on TCP.
    if (protocol == IPPROTO_MPTCP) listener_.Answer(call.id, EPROTONOSUPPORT);
    return protocol == IPPROTO_MPTCP;
  }
  if (record_ == nullptr) record_ = LoopbackRecord::Create().value_or(nullptr);
  Handle made(socket(family, type | SOCK_CLOEXEC, 0));
  const int error = made.valid() ? KeepToLoopback(made) : errno;
  Socket* socket =
      error == 0 && record_ != nullptr ? held_.Add(std::move(made)) : nullptr;
  if (socket == nullptr) {
    listener_.Answer(call.id, error != 0 ? error : ENOBUFS);
    return true;
  }
  KeepWholeAfterClose(socket->handle);
  socket->sealed = record_->Seal(socket->handle);
  listener_.Give(call.id, socket->handle, (type & SOCK_CLOEXEC) != 0);
  return true;
}

// A Unix socket, or a TCP socket that is connected or listens.
void ConnectionBroker::ServeOther(const seccomp_notif& call,
                                  uint64_t inode) const {
  char protocol[32] = {};
  getxattr(DescriptorOfCall(call).c_str(), "system.sockprotoname", protocol,
           sizeof protocol - 1);
  // The caller may put a TCP socket in its place first. A Landlock that allows
  // Unix sockets neither binds nor connects that. If it listens, it is sealed
  // or refuses callers.
  if (!std::string_view(protocol).starts_with("TCP") &&
      LandlockAbi() >= kLandlockSocketFiles) {
    return listener_.Continue(call.id);
  }
  const bool listens_again = call.data.nr == SYS_listen && record_ != nullptr &&
                             record_->Find(inode).has_value();
  listener_.Answer(call.id, listens_again                 ? 0
                            : call.data.nr == SYS_connect ? EISCONN
                                                          : EINVAL);
}

int ConnectionBroker::Bind(const seccomp_notif& call, Socket& socket) {
  net::Endpoint at;
  if (const int error = ReadEndpoint(call, socket.handle, at)) return error;
  if (!IsWildcard(at.address) && !IsOnLoopback(at.address)) {
    return EADDRNOTAVAIL;
  }
  if (TcpState(socket.handle) != TCP_CLOSE) return EINVAL;
  if (at.port != 0 && !published_.contains(at.port)) {
    for (const GrantedRoute& route : routes_) {
      if (route.Occupies(at.port)) return EADDRINUSE;
    }
    if (const int error = SetSealed(socket, true)) return error;
  }
  held_.FreePort(at.port, socket.inode);
  if (WouldDisplace(socket, at)) return EADDRINUSE;
  const int error = BindUnprivileged(socket.handle, at);
  socket.chose_port |= error == 0 && at.port != 0;
  return error;
}

int ConnectionBroker::Listen(Socket& socket, int backlog) {
  if (TcpState(socket.handle) != TCP_CLOSE) return EINVAL;
  const net::Endpoint at = LocalEnd(socket.handle);
  if (WouldDisplace(socket, at)) return EADDRINUSE;
  const bool published = socket.chose_port && published_.contains(at.port);
  if (const int error = SetSealed(socket, !published)) return error;
  RefuseCallers(socket.handle, false);
  if (listen(socket.handle.get(), backlog) < 0) return errno;
  const bool only_ipv6 =
      SocketOption(socket.handle, IPV6_V6ONLY, IPPROTO_IPV6) != 0;
  if (record_->Add(socket.inode, {socket.sealed, only_ipv6})) return 0;
  shutdown(socket.handle.get(), SHUT_RDWR);
  return ENOBUFS;
}

// EINTR means that the caller has to wait.
int ConnectionBroker::Connect(const seccomp_notif& call, Socket& socket) {
  // The seal must stay as it is while the kernel tries again.
  if (const int state = TcpState(socket.handle); state != TCP_CLOSE) {
    if (state != TCP_SYN_SENT) return EISCONN;
    return (fcntl(socket.handle.get(), F_GETFL) & O_NONBLOCK) != 0 ? EALREADY
                                                                   : EINTR;
  }
  net::Endpoint to;
  bool sealed = true;
  if (const int error = ReadEndpoint(call, socket.handle, to)) return error;
  if (const int error = Route(to, sealed)) return error;
  // No socket without a seal has a port at which the host expects a server.
  if (!sealed && socket.chose_port) return EADDRNOTAVAIL;
  // A kernel may keep socket filters to the privileged.
  if (const int error = sealed ? 0 : RefuseCallers(socket.handle, true);
      error != 0 && error != EPERM) {
    return ENOBUFS;
  }
  if (const int error = SetSealed(socket, sealed)) return error;
  socket.peer_port = to.port;
  return ConnectBriefly(socket.handle, to);
}

// Fails as a network of the sandbox's own would.
int ConnectionBroker::Route(net::Endpoint& to, bool& sealed) {
  if (IsWildcard(to.address)) {
    to.address = to.address.is_v4() ? net::kLoopbackV4 : net::kLoopbackV6;
  }
  if (!IsOnLoopback(to.address)) return ENETUNREACH;
  for (GrantedRoute& route : routes_) {
    if (const std::optional<net::Endpoint> door = route.Follow(to)) {
      to = *door;
      sealed = false;
      return 0;
    }
  }
  const std::vector<net::ListeningSocket> listeners = ListenersAt(to);
  for (const net::ListeningSocket& one : listeners) {
    const std::optional<LoopbackRecord::Server> own = record_->Find(one.inode);
    if (!own || (own->only_ipv6 && to.address.is_v4())) return ECONNREFUSED;
    sealed = own->sealed;
  }
  return listeners.empty() ? ECONNREFUSED : 0;
}

int ConnectionBroker::SetSealed(Socket& socket, bool sealed) const {
  if (socket.sealed == sealed) return 0;
  socket.sealed = sealed && record_->Seal(socket.handle);
  if (sealed) return socket.sealed ? 0 : kCannotSeal;
  return record_->Unseal(socket.handle) ? 0 : ENOBUFS;
}

// Whatever SO_REUSEPORT is now, another thread may set it next.
bool ConnectionBroker::WouldDisplace(const Socket& socket,
                                     const net::Endpoint& at) const {
  if (at.port == 0) return false;
  const auto others = net::HostListeners();
  const auto is_strangers = [&](const net::ListeningSocket& other) {
    return other.endpoint.port == at.port && !record_->Find(other.inode);
  };
  return (!others.ok() || std::ranges::any_of(*others, is_strangers)) &&
         WouldShare(socket.handle, at);
}

void ConnectionBroker::Await(const seccomp_notif& call, const Socket& socket) {
  absl::StatusOr<Handle> copy = Handle::Duplicate(socket.handle.get());
  if (!copy.ok() || waiters_.size() == kMostWaiters) {
    return listener_.Answer(call.id, ENOBUFS);
  }
  timeval limit{};
  socklen_t size = sizeof limit;
  getsockopt(copy->get(), SOL_SOCKET, SO_SNDTIMEO, &limit, &size);
  // The kernel gives up long before an hour has passed.
  const auto patience =
      std::chrono::seconds(std::min<time_t>(limit.tv_sec, 3600)) +
      std::chrono::microseconds(limit.tv_usec);
  waiters_.push_back({call, SocketCopy(*std::move(copy)),
                      patience.count() > 0 ? Clock::now() + patience
                                           : Clock::time_point::max()});
}

bool ConnectionBroker::Conclude(const Waiter& waiter) const {
  const uint64_t id = waiter.call.id;
  if (TcpState(waiter.socket) != TCP_SYN_SENT) {
    listener_.Answer(id, SocketOption(waiter.socket, SO_ERROR));
  } else if (Clock::now() >= waiter.deadline) {
    listener_.Answer(id, EINPROGRESS);
  } else if (HasSignalToHandle(static_cast<pid_t>(waiter.call.pid))) {
    listener_.Answer(id, kRestartOrInterrupt);
  }
  return !listener_.IsWaiting(id);
}

int ConnectionBroker::Tend() {
  if (!waiters_.empty() && Clock::now() >= waiters_due_) {
    std::erase_if(waiters_,
                  [this](const Waiter& one) { return Conclude(one); });
    waiters_due_ = Clock::now() + kWaiterStep;
  }
  const int due = held_.Tend();
  return waiters_.empty() ? due : kWaiterStep.count();
}

}  // namespace bailiff
