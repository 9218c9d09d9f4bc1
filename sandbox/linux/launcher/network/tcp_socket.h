#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_TCP_SOCKET_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_TCP_SOCKET_H_

// Calls on a TCP socket that a command has too. Each that returns an `int` and
// says no more returns 0 or an errno.

#include <sys/socket.h>

#include <cstdint>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "base/net/address.h"

namespace bailiff {

// With SO_LINGER the last close waits for as long as the command likes. This
// one gives up after a few milliseconds. For the thread of `ConnectBriefly`.
class SocketCopy : public Handle {
 public:
  SocketCopy() = default;
  explicit SocketCopy(Handle socket) : Handle(std::move(socket)) {}
  SocketCopy(SocketCopy&&) = default;
  SocketCopy& operator=(SocketCopy&& other) noexcept;
  ~SocketCopy();
};

// For AF_INET the address must be IPv4.
sockaddr_storage ToKernelAddress(int family, const net::Endpoint& endpoint);

// Reads a call's address for a socket of this family.
int FromKernelAddress(int family, absl::string_view bytes,
                      net::Endpoint& endpoint);

bool IsWildcard(const net::IpAddress& address);
bool IsOnLoopback(const net::IpAddress& address);

// Its value, or 0.
int SocketOption(const Handle& socket, int option, int level = SOL_SOCKET);
// Such as TCP_CLOSE.
int TcpState(const Handle& socket);
// Its port is 0 if it is not bound.
net::Endpoint LocalEnd(const Handle& socket);

// From then on it neither sends nor receives through any other device. Undoing
// that takes a capability.
int KeepToLoopback(const Handle& socket);

// The kernel cannot sign a reset for a closed socket once it has shrunk it to a
// stub, and a peer that writes would never hear of the end. This puts that off
// for a minute, which is the most.
void KeepWholeAfterClose(const Handle& socket);

// While it `refuses`, the socket takes no connection even if it listens.
int RefuseCallers(const Handle& socket, bool refuses);

// Whether only SO_REUSEPORT would let the socket listen at `at`.
bool WouldShare(const Handle& socket, const net::Endpoint& at);

// With no more rights than a command.
int BindUnprivileged(const Handle& socket, const net::Endpoint& at);

// The command decides whether the socket blocks, and can change that at any
// moment. So after a few milliseconds this returns EINTR, and the kernel goes
// on connecting. Only one thread may call it.
int ConnectBriefly(const Handle& socket, const net::Endpoint& to);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_TCP_SOCKET_H_
