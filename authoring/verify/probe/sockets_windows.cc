// The canary process, and the way to reach its sockets.

#include <winsock2.h>
#include <ws2tcpip.h>

#include <cstdio>

#include "authoring/verify/probe/attempt.h"

namespace bailiff::probe {
namespace {

struct Socket {
  Socket(Transport transport, int port) {
    WSADATA library;
    WSAStartup(MAKEWORD(2, 2), &library);
    if (transport == Transport::kTcp6) {
      v6.sin6_family = AF_INET6;
      v6.sin6_addr.s6_addr[15] = 1;
    } else {
      v4.sin_family = AF_INET;
      v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    }
    // Both families keep it in the same place.
    v4.sin_port = htons(port);
    handle = socket(any.sa_family,
                    transport == Transport::kUdp ? SOCK_DGRAM : SOCK_STREAM, 0);
  }

  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6 = {};
  };
  int size = sizeof v6;
  SOCKET handle = INVALID_SOCKET;
};

DWORD WINAPI AnswerForEver(void* handle) {
  const auto server = reinterpret_cast<SOCKET>(handle);
  const std::string answer = CanaryAnswer();
  while (true) {
    const SOCKET accepted = accept(server, nullptr, nullptr);
    const SOCKET peer = accepted == INVALID_SOCKET ? server : accepted;
    sockaddr_storage from = {};
    auto* address = reinterpret_cast<sockaddr*>(&from);
    int size = sizeof from;
    char request[4096];
    if (recvfrom(peer, request, sizeof request, 0, address, &size) < 0)
      return 0;
    sendto(peer, answer.data(), static_cast<int>(answer.size()), 0,
           peer == server ? address : nullptr, peer == server ? size : 0);
    if (peer != server) closesocket(peer);
  }
}

// Returns its port, or 0, which nothing can reach.
int Serve(Transport transport) {
  Socket server(transport, 0);
  if (bind(server.handle, &server.any, server.size) != 0) return 0;
  listen(server.handle, 1);
  getsockname(server.handle, &server.any, &server.size);
  CreateThread(nullptr, 0, AnswerForEver,
               reinterpret_cast<void*>(server.handle), 0, nullptr);
  return ntohs(server.v4.sin_port);
}

Obstacle SocketError() {
  return "socket error " + std::to_string(WSAGetLastError());
}

}  // namespace

Obstacle AskLoopback(Transport transport, int port, std::string_view request) {
  if (port == 0) return "the canary could not listen there";
  const Socket peer(transport, port);
  const DWORD patience_ms = 5000;
  if (setsockopt(peer.handle, SOL_SOCKET, SO_RCVTIMEO,
                 reinterpret_cast<const char*>(&patience_ms),
                 sizeof patience_ms) != 0 ||
      connect(peer.handle, &peer.any, peer.size) != 0 ||
      send(peer.handle, request.data(), static_cast<int>(request.size()), 0) <
          0) {
    return SocketError();
  }
  std::string answer;
  while (answer.size() < 4096 && !ExpectCanary(answer).empty()) {
    char piece[4096];
    const int got = recv(peer.handle, piece, sizeof piece, 0);
    if (got < 0) return SocketError();
    if (got == 0) break;
    answer.append(piece, got);
  }
  return ExpectCanary(answer);
}

int BeCanary() {
  std::printf("PID=%lu TCP4=%d TCP6=%d UDP=%d\n", GetCurrentProcessId(),
              Serve(Transport::kTcp), Serve(Transport::kTcp6),
              Serve(Transport::kUdp));
  while (std::getchar() != EOF) continue;
  return 0;
}

}  // namespace bailiff::probe
