#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/file.h"
#include "base/status_macros.h"
#include "sandbox/net/socket.h"

namespace bailiff::net {
namespace {

// The kernel lowers it to net.core.somaxconn.
constexpr int kBacklog = 4096;

union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

SocketAddress ToSocketAddress(const Endpoint& endpoint) {
  SocketAddress address{};
  if (endpoint.address.is_v4()) {
    address.v4 = {.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    std::memcpy(&address.v4.sin_addr, &endpoint.address.bytes[12], 4);
  } else {
    address.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(&address.v6.sin6_addr, endpoint.address.bytes.data(), 16);
  }
  return address;
}

std::optional<Endpoint> ToEndpoint(const sockaddr* address) {
  if (address == nullptr) return std::nullopt;
  if (address->sa_family == AF_INET) {
    sockaddr_in v4;
    std::memcpy(&v4, address, sizeof v4);
    return Endpoint{IpAddress::V4(ntohl(v4.sin_addr.s_addr)),
                    ntohs(v4.sin_port)};
  }
  if (address->sa_family != AF_INET6) return std::nullopt;
  sockaddr_in6 v6;
  std::memcpy(&v6, address, sizeof v6);
  Endpoint endpoint{.port = ntohs(v6.sin6_port)};
  std::memcpy(endpoint.address.bytes.data(), &v6.sin6_addr, 16);
  return endpoint;
}

Endpoint LocalEndpoint(const Handle& socket) {
  SocketAddress address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), &address.any, &size);
  return ToEndpoint(&address.any).value_or(Endpoint{});
}

void TurnOn(const Handle& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

absl::StatusOr<Handle> MakeTcpSocket(InsideNetwork* network,
                                     const IpAddress& address) {
  const int domain = address.is_v4() ? AF_INET : AF_INET6;
  constexpr int kType = SOCK_STREAM | SOCK_NONBLOCK;
  ASSIGN_OR_RETURN(Handle made,
                   network == kHostNetwork
                       ? Handle::Adopt(socket(domain, kType | SOCK_CLOEXEC, 0),
                                       "make a socket")
                       : network->MakeSocket(domain, kType | SOCK_CLOEXEC, 0));
  // The two ends have already chosen when to send. Accepted sockets inherit it.
  TurnOn(made, IPPROTO_TCP, TCP_NODELAY);
  // Closed connections that linger must not keep anybody from listening.
  TurnOn(made, SOL_SOCKET, SO_REUSEADDR);
  return made;
}

absl::Status ListenError(const Endpoint& at) {
  const int error = errno;
  const absl::Status status =
      absl::ErrnoToStatus(error, absl::StrCat("listen on ", at.ToString()));
  if (error == EADDRINUSE) return absl::AlreadyExistsError(status.message());
  if (error == EADDRNOTAVAIL) return absl::UnimplementedError(status.message());
  return status;
}

// A kernel without IPv6 says EAFNOSUPPORT, which is Unimplemented too.
absl::StatusOr<Handle> BindTcpSocket(InsideNetwork* network,
                                     const Endpoint& at) {
  ASSIGN_OR_RETURN(Handle socket, MakeTcpSocket(network, at.address));
  const SocketAddress address = ToSocketAddress(at);
  if (bind(socket.get(), &address.any, sizeof address) < 0) {
    return ListenError(at);
  }
  return socket;
}

Transfer FailedTransfer() {
  const bool later = errno == EAGAIN || errno == EINTR;
  return {.state = later ? Transfer::kOpen : Transfer::kBroken};
}

void AddAddress(const sockaddr* address, std::vector<IpAddress>& addresses) {
  const std::optional<Endpoint> endpoint = ToEndpoint(address);
  if (endpoint) addresses.push_back(endpoint->address);
}

}  // namespace

Listener::Listener(Handle socket, Endpoint endpoint, uint64_t inode)
    : socket_(std::move(socket)), endpoint_(endpoint), inode_(inode) {}

Listener::~Listener() {
  if (socket_.valid()) shutdown(socket_.get(), SHUT_RDWR);
}

absl::StatusOr<Listener> Listener::Open(InsideNetwork* network, Endpoint at) {
  ASSIGN_OR_RETURN(Handle socket, BindTcpSocket(network, at));
  if (listen(socket.get(), kBacklog) < 0) return ListenError(at);
  ASSIGN_OR_RETURN(const FileInfo info, Stat(socket));
  const Endpoint bound = LocalEndpoint(socket);
  return Listener(std::move(socket), bound, info.id.inode);
}

absl::Status Listener::Probe(Endpoint at) {
  return BindTcpSocket(kHostNetwork, at).status();
}

absl::StatusOr<Handle> Listener::Accept() const {
  Handle accepted(
      accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (accepted.valid() || errno == EAGAIN || errno == ECONNABORTED) {
    return accepted;
  }
  return ErrnoError("accept a connection");
}

absl::StatusOr<Handle> StartConnect(InsideNetwork* network, Endpoint to) {
  ASSIGN_OR_RETURN(Handle socket, MakeTcpSocket(network, to.address));
  const SocketAddress address = ToSocketAddress(to);
  if (connect(socket.get(), &address.any, sizeof address) < 0 &&
      errno != EINPROGRESS) {
    const int error = errno;
    return absl::ErrnoToStatus(error, "connect to " + to.ToString());
  }
  return socket;
}

absl::Status FinishConnect(const Handle& socket, Endpoint to) {
  int error = 0;
  socklen_t size = sizeof error;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) < 0) {
    error = errno;
  }
  // With nobody listening, TCP can pick the same port and connect to itself.
  if (error == 0 && LocalEndpoint(socket) == to) {
    ResetOnClose(socket);
    error = ECONNREFUSED;
  }
  if (error == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(error, "connect to " + to.ToString());
}

Transfer Receive(const Handle& socket, std::span<char> buffer) {
  const ssize_t count = recv(socket.get(), buffer.data(), buffer.size(), 0);
  if (count < 0) return FailedTransfer();
  return {static_cast<size_t>(count),
          count == 0 ? Transfer::kEnded : Transfer::kOpen};
}

Transfer Send(const Handle& socket, absl::string_view bytes) {
  const ssize_t count =
      send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count < 0) return FailedTransfer();
  return {static_cast<size_t>(count)};
}

void EndSending(const Handle& socket) { shutdown(socket.get(), SHUT_WR); }

void ResetOnClose(const Handle& socket) {
  const linger none{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

size_t DescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

absl::StatusOr<std::vector<IpAddress>> ResolveName(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(name.c_str(), nullptr, &hints, &found)) {
    return absl::UnavailableError(
        absl::StrCat("cannot resolve ", name, ": ", gai_strerror(error)));
  }
  std::vector<IpAddress> addresses;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    AddAddress(one->ai_addr, addresses);
  }
  freeaddrinfo(found);
  return addresses;
}

absl::StatusOr<std::vector<IpAddress>> InterfaceAddresses() {
  ifaddrs* found = nullptr;
  RETURN_IF_ERROR(CheckCall(getifaddrs(&found), "list network interfaces"));
  std::vector<IpAddress> addresses;
  for (const ifaddrs* one = found; one != nullptr; one = one->ifa_next) {
    AddAddress(one->ifa_addr, addresses);
  }
  freeifaddrs(found);
  return addresses;
}

}  // namespace bailiff::net
