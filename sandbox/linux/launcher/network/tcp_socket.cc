#include "sandbox/linux/launcher/network/tcp_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <optional>

#include "absl/strings/numbers.h"
#include "base/file.h"

namespace bailiff {
namespace {

constexpr size_t kV4Start = 12;
constexpr timespec kLongestConnect = {.tv_nsec = 2'000'000};

socklen_t AddressSize(int family) {
  return family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
}

// Its signal interrupts the calling thread, and does nothing else.
std::optional<timer_t> MakeInterrupter() {
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) {};
  sigevent event{};
  event.sigev_signo = SIGALRM;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = gettid();
  timer_t timer{};
  if (sigaction(SIGALRM, &interrupt, nullptr) < 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &timer) < 0) {
    return std::nullopt;
  }
  return timer;
}

uint32_t FirstUnprivilegedPort() {
  uint32_t port = 0;
  return absl::SimpleAtoi(
             ReadFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", 64)
                 .value_or(""),
             &port)
             ? port
             : uint32_t{IPPORT_RESERVED};
}

}  // namespace

sockaddr_storage ToKernelAddress(int family, const net::Endpoint& endpoint) {
  sockaddr_storage storage{};
  const uint8_t* bytes = endpoint.address.bytes.data();
  if (family == AF_INET) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    std::memcpy(&v4.sin_addr, bytes + kV4Start, sizeof v4.sin_addr);
    std::memcpy(&storage, &v4, sizeof v4);
  } else {
    sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(&v6.sin6_addr, bytes, sizeof v6.sin6_addr);
    std::memcpy(&storage, &v6, sizeof v6);
  }
  return storage;
}

int FromKernelAddress(int family, absl::string_view bytes,
                      net::Endpoint& endpoint) {
  // The scope came later, and may be left out.
  if (bytes.size() < (family == AF_INET
                          ? sizeof(sockaddr_in)
                          : offsetof(sockaddr_in6, sin6_scope_id))) {
    return EINVAL;
  }
  sockaddr_in v4{};
  bytes.copy(reinterpret_cast<char*>(&v4), sizeof v4);
  if (v4.sin_family != family) return EAFNOSUPPORT;
  endpoint = {net::IpAddress::V4(ntohl(v4.sin_addr.s_addr)),
              ntohs(v4.sin_port)};
  if (family == AF_INET6) {
    bytes.copy(reinterpret_cast<char*>(endpoint.address.bytes.data()),
               sizeof(in6_addr), offsetof(sockaddr_in6, sin6_addr));
  }
  return 0;
}

bool IsWildcard(const net::IpAddress& address) {
  return address == net::IpAddress() || address == net::IpAddress::V4(0);
}

bool IsOnLoopback(const net::IpAddress& address) {
  return address.is_v4() ? address.bytes[kV4Start] == IN_LOOPBACKNET
                         : address == net::kLoopbackV6;
}

int SocketOption(const Handle& socket, int option, int level) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket.get(), level, option, &value, &size);
  return value;
}

int TcpState(const Handle& socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_state;
}

uint16_t LocalPort(const Handle& socket) {
  // Both families have the port in the same place.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

int KeepToLoopback(const Handle& socket) {
  constexpr int kLoopbackIndex = 1;
  return setsockopt(socket.get(), SOL_SOCKET, SO_BINDTOIFINDEX, &kLoopbackIndex,
                    sizeof kLoopbackIndex) < 0
             ? errno
             : 0;
}

int BindUnprivileged(const Handle& socket, const net::Endpoint& at) {
  if (at.port != 0 && at.port < FirstUnprivilegedPort()) return EACCES;
  const int family = SocketOption(socket, SO_DOMAIN);
  const sockaddr_storage address = ToKernelAddress(family, at);
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address),
              AddressSize(family)) < 0
             ? errno
             : 0;
}

int ConnectBriefly(const Handle& socket, const net::Endpoint& to) {
  static std::optional<timer_t> timer;
  if (!timer) timer = MakeInterrupter();
  const itimerspec repeating{kLongestConnect, kLongestConnect};
  if (!timer || timer_settime(*timer, 0, &repeating, nullptr) < 0) {
    return ENOBUFS;
  }
  const int family = SocketOption(socket, SO_DOMAIN);
  const sockaddr_storage address = ToKernelAddress(family, to);
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  const int error =
      connect(socket.get(), reinterpret_cast<const sockaddr*>(&address),
              AddressSize(family)) < 0
          ? errno
          : 0;
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
  const itimerspec never{};
  timer_settime(*timer, 0, &never, nullptr);
  return error;
}

}  // namespace bailiff
