#include "tests/network/peers.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "base/file.h"
#include "gtest/gtest.h"
#include "sandbox/net/socket.h"

namespace bailiff::net {
namespace {

constexpr int kPatienceSeconds = 60;

Handle SocketFor(const IpAddress& address) {
  return Handle(socket(address.is_v4() ? AF_INET : AF_INET6,
                       SOCK_STREAM | SOCK_CLOEXEC, 0));
}

// `call` is bind or connect.
bool CallWith(int (*call)(int, const sockaddr*, socklen_t),
              const Handle& socket, const Endpoint& at) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(at.port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(at.port)};
  std::memcpy(&v4.sin_addr, &at.address.bytes[12], 4);
  std::memcpy(&v6.sin6_addr, at.address.bytes.data(), 16);
  return (at.address.is_v4()
              ? call(socket.get(), reinterpret_cast<sockaddr*>(&v4), sizeof v4)
              : call(socket.get(), reinterpret_cast<sockaddr*>(&v6),
                     sizeof v6)) == 0;
}

uint16_t BoundPort(const Handle& socket) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

bool IsReadable(const Handle& socket, int seconds) {
  pollfd wanted{.fd = socket.get(), .events = POLLIN};
  return poll(&wanted, 1, seconds * 1000) == 1;
}

}  // namespace

bool MachineHasIpv6() {
  return CallWith(bind, SocketFor(kLoopbackV6), {kLoopbackV6});
}

uint16_t FreePort() { return TestServer().port(); }

Peer::Peer(Handle socket) : socket_(std::move(socket)) {
  const timeval patience{.tv_sec = kPatienceSeconds};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket_.get(), SOL_SOCKET, option, &patience, sizeof patience);
  }
}

Peer Peer::Connect(uint16_t port, const IpAddress& address) {
  Peer peer(SocketFor(address));
  if (!CallWith(connect, peer.socket_, {address, port})) {
    peer.was_reset_ = errno == ECONNRESET;
    EXPECT_TRUE(peer.was_reset_) << "connect: " << std::strerror(errno);
  }
  return peer;
}

void Peer::Write(absl::string_view bytes) const {
  EXPECT_EQ(send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL),
            static_cast<ssize_t>(bytes.size()));
}

void Peer::EndWriting() const { EndSending(socket_); }

void Peer::Reset() {
  ResetOnClose(socket_);
  socket_.Close();
}

std::string Peer::Read(size_t count) {
  std::string bytes;
  while (bytes.size() < count) {
    char buffer[64 << 10];
    const ssize_t size = recv(socket_.get(), buffer,
                              std::min(sizeof buffer, count - bytes.size()), 0);
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) {
      was_reset_ = errno == ECONNRESET;
      EXPECT_TRUE(was_reset_) << "recv: " << std::strerror(errno);
    }
    if (size <= 0) break;
    bytes.append(buffer, size);
  }
  return bytes;
}

std::string Peer::ReadThrough(absl::string_view ending) {
  std::string bytes;
  while (!absl::EndsWith(bytes, ending)) {
    const std::string next = Read(1);
    if (next.empty()) break;
    bytes += next;
  }
  return bytes;
}

TestServer::TestServer(Endpoint at, bool reuse_port) {
  const bool keep_other =
      at.port == 0 && !reuse_port && MachineHasIpv6() &&
      (at.address == kLoopbackV4 || at.address == kLoopbackV6);
  const IpAddress other = at.address.is_v4() ? kLoopbackV6 : kLoopbackV4;
  do {
    socket_ = SocketFor(at.address);
    const int on = 1;
    setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (reuse_port) {
      setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    }
    EXPECT_TRUE(CallWith(bind, socket_, at)) << at.ToString();
    EXPECT_EQ(listen(socket_.get(), SOMAXCONN), 0);
    port_ = BoundPort(socket_);
    other_family_ = SocketFor(other);
  } while (keep_other && !CallWith(bind, other_family_, {other, port_}));
}

Peer TestServer::Accept() const {
  if (!IsReadable(socket_, kPatienceSeconds)) {
    ADD_FAILURE() << "nobody connected to port " << port_;
    return Peer(Handle());
  }
  return Peer(Handle(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
}

bool TestServer::HasCaller() const { return IsReadable(socket_, 0); }

absl::StatusOr<Handle> SameNetwork::MakeSocket(int domain, int type,
                                               int protocol) {
  return Handle::Adopt(socket(domain, type | SOCK_CLOEXEC, protocol), "socket");
}

int64_t SameNetwork::init_pid() const { return getpid(); }

}  // namespace bailiff::net
