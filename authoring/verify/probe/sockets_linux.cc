// The canary process, and the ways to reach its sockets. The program is short
// lived, and leaves its descriptors for the kernel to close.

#include "authoring/verify/probe/sockets_linux.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <utility>
#include <vector>

namespace bailiff::probe {
namespace {

struct Address {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
    sockaddr_un local = {};
  };
  socklen_t size = sizeof local;
  int type = SOCK_STREAM;
};

Address Loopback(Transport transport, int port) {
  Address address;
  if (transport == Transport::kUdp) address.type = SOCK_DGRAM;
  if (transport == Transport::kTcp6) {
    address.v6 = {.sin6_family = AF_INET6,
                  .sin6_port = htons(port),
                  .sin6_addr = in6addr_loopback};
  } else {
    address.v4 = {.sin_family = AF_INET,
                  .sin_port = htons(port),
                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
  }
  return address;
}

Address UnixName(const std::string& name) {
  Address address;
  address.local.sun_family = AF_UNIX;
  address.size =
      offsetof(sockaddr_un, sun_path) +
      name.copy(address.local.sun_path, sizeof address.local.sun_path - 1);
  if (name.starts_with('@')) address.local.sun_path[0] = '\0';
  return address;
}

int NewSocket(const Address& address) {
  const int made =
      socket(address.any.sa_family, address.type | SOCK_CLOEXEC, 0);
  const timeval patience = {.tv_sec = 5};
  if (made >= 0) {
    setsockopt(made, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }
  return made;
}

Obstacle Ask(const Address& address, std::string_view request) {
  const int peer = NewSocket(address);
  if (peer < 0 || connect(peer, &address.any, address.size) < 0 ||
      send(peer, request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    return Check(-1);
  }
  char answer[4096];
  size_t size = 0;
  while (!ExpectCanary({answer, size}).empty()) {
    const ssize_t got = recv(peer, answer + size, sizeof answer - size, 0);
    if (got < 0) return Check(-1);
    if (got == 0) break;
    size += got;
  }
  return ExpectCanary({answer, size});
}

// Returns its port, or 0, which nothing can reach.
int Serve(Address address, std::vector<pollfd>& watched) {
  const int server = NewSocket(address);
  if (server < 0 || bind(server, &address.any, address.size) < 0) return 0;
  listen(server, 1);
  watched.push_back({.fd = server, .events = POLLIN});
  getsockname(server, &address.any, &address.size);
  return ntohs(address.v4.sin_port);
}

void Answer(int server) {
  const int accepted = accept4(server, nullptr, nullptr, SOCK_CLOEXEC);
  const int peer = accepted < 0 ? server : accepted;
  const std::string answer = CanaryAnswer();
  Address from;
  char request[4096];
  recvfrom(peer, request, sizeof request, 0, &from.any, &from.size);
  sendto(peer, answer.data(), answer.size(), MSG_NOSIGNAL,
         accepted < 0 ? &from.any : nullptr, accepted < 0 ? from.size : 0);
  if (accepted >= 0) close(accepted);
}

// Marked for removal at once, so that it goes with this process.
int ShareMemory() {
  const int id = shmget(IPC_PRIVATE, 4096, 0600);
  void* memory = shmat(id, nullptr, 0);
  shmctl(id, IPC_RMID, nullptr);
  if (reinterpret_cast<intptr_t>(memory) == -1) return -1;
  CanaryAnswer().copy(static_cast<char*>(memory), 4095);
  return id;
}

}  // namespace

Obstacle AskLoopback(Transport transport, int port, std::string_view request) {
  if (port == 0) return "the canary could not listen there";
  return Ask(Loopback(transport, port), request);
}

Obstacle AskUnixSocket(const std::string& name) {
  return Ask(UnixName(name), "?");
}

int BeCanary() {
  // Or else its files in /proc would be closed without any sandbox.
  prctl(PR_SET_DUMPABLE, 1);
  std::vector<pollfd> watched = {{.fd = STDIN_FILENO, .events = POLLIN}};
  const int tcp = Serve(Loopback(Transport::kTcp, 0), watched);
  const int tcp6 = Serve(Loopback(Transport::kTcp6, 0), watched);
  const int udp = Serve(Loopback(Transport::kUdp, 0), watched);
  std::printf("PID=%d TCP4=%d TCP6=%d UDP=%d SEGMENT=%d", getpid(), tcp, tcp6,
              udp, ShareMemory());
  // The port makes the abstract name this process's own in its network.
  const std::pair<const char*, std::string> names[] = {
      {"ABSTRACT", "@bailiff-canary-" + std::to_string(tcp)},
      {"SOCKET_OUTSIDE", "../outside/socket"},
      {"SOCKET_READABLE", "../readable/socket"},
      {"SOCKET_WRITABLE", "../writable/socket"}};
  for (const auto& [label, name] : names) {
    Serve(UnixName(name), watched);
    std::printf(" %s=%s", label, name.c_str());
  }
  std::puts("");
  while (poll(watched.data(), watched.size(), -1) > 0 &&
         watched[0].revents == 0) {
    for (const pollfd& server : watched) {
      if (server.revents != 0) Answer(server.fd);
    }
  }
  return 0;
}

}  // namespace bailiff::probe
