#include "sandbox/linux/launcher/network/tcp_socket.h"

#include <linux/filter.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <iterator>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "base/file.h"

namespace bailiff {
namespace {

constexpr size_t kV4Start = 12;
constexpr timespec kLongestCall = {.tv_nsec = 2'000'000};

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

// Interrupts the call if it waits. Returns 0 or an errno.
int CallBriefly(absl::FunctionRef<int()> call) {
  static std::optional<timer_t> timer;
  if (!timer) timer = MakeInterrupter();
  const itimerspec repeating{kLongestCall, kLongestCall};
  if (!timer || timer_settime(*timer, 0, &repeating, nullptr) < 0) {
    return ENOBUFS;
  }
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  const int error = call() < 0 ? errno : 0;
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
  const itimerspec never{};
  timer_settime(*timer, 0, &never, nullptr);
  return error;
}

int SetOption(const Handle& socket, int level, int option, const auto& value) {
  return setsockopt(socket.get(), level, option, &value, sizeof value) < 0
             ? errno
             : 0;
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

SocketCopy& SocketCopy::operator=(SocketCopy&& other) noexcept {
  const SocketCopy old(std::move(*this));
  Handle::operator=(std::move(other));
  return *this;
}

SocketCopy::~SocketCopy() {
  if (!valid()) return;
  // Without a timer, lingering has to go.
  if (CallBriefly([this] { return close(Release()); }) == ENOBUFS) {
    SetOption(*this, SOL_SOCKET, SO_LINGER, linger{});
  }
}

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

net::Endpoint LocalEnd(const Handle& socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  net::Endpoint end;
  FromKernelAddress(address.ss_family,
                    {reinterpret_cast<const char*>(&address), size}, end);
  return end;
}

int KeepToLoopback(const Handle& socket) {
  constexpr int kLoopbackIndex = 1;
  return SetOption(socket, SOL_SOCKET, SO_BINDTOIFINDEX, kLoopbackIndex);
}

void KeepWholeAfterClose(const Handle& socket) {
  // The second minute is spent as a stub.
  constexpr int kSeconds = 120;
  SetOption(socket, IPPROTO_TCP, TCP_LINGER2, kSeconds);
}

int RefuseCallers(const Handle& socket, bool refuses) {
  if (!refuses) return SetOption(socket, SOL_SOCKET, SO_DETACH_FILTER, 0);
  sock_filter drop_first_segments[] = {
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offsetof(tcphdr, th_flags)),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_SYN, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, 0), BPF_STMT(BPF_RET | BPF_K, UINT32_MAX)};
  return SetOption(
      socket, SOL_SOCKET, SO_ATTACH_FILTER,
      sock_fprog{std::size(drop_first_segments), drop_first_segments});
}

bool WouldShare(const Handle& socket, const net::Endpoint& at) {
  const Handle probe(
      ::socket(SocketOption(socket, SO_DOMAIN), SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!probe.valid()) return true;
  KeepToLoopback(probe);
  SetOption(probe, SOL_SOCKET, SO_REUSEADDR, 1);
  SetOption(probe, IPPROTO_IPV6, IPV6_V6ONLY,
            SocketOption(socket, IPV6_V6ONLY, IPPROTO_IPV6));
  return BindUnprivileged(probe, at) == EADDRINUSE;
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
  const int family = SocketOption(socket, SO_DOMAIN);
  const sockaddr_storage address = ToKernelAddress(family, to);
  return CallBriefly([&] {
    return connect(socket.get(), reinterpret_cast<const sockaddr*>(&address),
                   AddressSize(family));
  });
}

}  // namespace bailiff
