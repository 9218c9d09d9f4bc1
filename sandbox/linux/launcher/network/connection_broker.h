#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_CONNECTION_BROKER_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_CONNECTION_BROKER_H_

// Without a network namespace, the loopback is the host's. So init makes each
// of a command's TCP sockets, and binds, connects and listens for it, on its
// own copy of the socket and of the address.
//
// Two things hold whatever it decides. Each socket is kept to the loopback
// device. And each is sealed, so that only the sandbox's own can be at its
// other end, until it is used for a port that the policy grants.

#include <linux/seccomp.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "base/net/address.h"
#include "sandbox/linux/launcher/calls/listener.h"
#include "sandbox/linux/launcher/network/held_sockets.h"
#include "sandbox/linux/launcher/network/loopback_record.h"
#include "sandbox/linux/launcher/network/route.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// For init's first thread, which it never keeps waiting.
class ConnectionBroker {
 public:
  // `record` is a resident's, or null.
  ConnectionBroker(const Listener& listener, const internal::SandboxSpec& spec,
                   LoopbackRecord* record)
      : listener_(listener),
        published_(spec.bind_ports().begin(), spec.bind_ports().end()),
        record_(record) {}

  void SetRoutes(const internal::CommandSpec& command) {
    for (const auto& route : command.routes()) routes_.emplace_back(route);
  }

  // False if the call is not one that it makes, and is to be refused.
  bool Serve(const seccomp_notif& call);

  // Returns the milliseconds until it is due again, or -1.
  int Tend();

 private:
  using Clock = std::chrono::steady_clock;
  using Socket = HeldSockets::Socket;

  // A caller whose socket blocks, and is not connected yet.
  struct Waiter {
    seccomp_notif call;
    SocketCopy socket;
    Clock::time_point deadline;
  };

  bool Create(const seccomp_notif& call);
  void ServeOther(const seccomp_notif& call, uint64_t inode) const;
  // These return 0 or an errno.
  int Bind(const seccomp_notif& call, Socket& socket);
  int Listen(Socket& socket, int backlog);
  int Connect(const seccomp_notif& call, Socket& socket);
  int Route(net::Endpoint& to, bool& sealed);
  int SetSealed(Socket& socket, bool sealed) const;
  // Whether a listener there would take connections from one of the host's.
  bool WouldDisplace(const Socket& socket, const net::Endpoint& at) const;

  void Await(const seccomp_notif& call, const Socket& socket);
  // Whether the wait is over.
  bool Conclude(const Waiter& waiter) const;

  const Listener& listener_;
  const std::set<uint32_t> published_;
  LoopbackRecord* record_;
  std::vector<GrantedRoute> routes_;
  HeldSockets held_;
  std::vector<Waiter> waiters_;
  Clock::time_point waiters_due_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_CONNECTION_BROKER_H_
