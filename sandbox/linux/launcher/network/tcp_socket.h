#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_TCP_SOCKET_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_TCP_SOCKET_H_

// Calls on a TCP socket that a command has too. Each that returns an `int` and
// says no more returns 0 or an errno.

#include <sys/socket.h>

#include <cstdint>

#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "base/net/address.h"

namespace bailiff {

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
// 0 if it is not bound.
uint16_t LocalPort(const Handle& socket);

// From then on it neither sends nor receives through any other device. Undoing
// that takes a capability.
int KeepToLoopback(const Handle& socket);

// With no more rights than a command.
int BindUnprivileged(const Handle& socket, const net::Endpoint& at);

// The command decides whether the socket blocks, and can change that at any
// moment. So after a few milliseconds this returns EINTR, and the kernel goes
// on connecting. Only one thread may call it.
int ConnectBriefly(const Handle& socket, const net::Endpoint& to);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_TCP_SOCKET_H_
