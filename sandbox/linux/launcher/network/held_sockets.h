#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_HELD_SOCKETS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_HELD_SOCKETS_H_

#include <chrono>
#include <cstdint>
#include <map>

#include "base/handle.h"
#include "sandbox/linux/launcher/network/tcp_socket.h"

namespace bailiff {

// Init's copies of the commands' sockets, each until it is connected or
// listens. Containers forbid pidfd_getfd, so one could not be fetched later.
class HeldSockets {
 public:
  struct Socket {
    SocketCopy handle;
    uint64_t inode = 0;
    uint16_t peer_port = 0;
    bool sealed = false;
    // The command has bound it to a port of its choice.
    bool chose_port = false;
    // No process had it at the last look.
    bool missed = false;
  };

  // Null if there are too many.
  Socket* Add(Handle handle);
  Socket* Find(uint64_t inode);
  void Drop(uint64_t inode) { sockets_.erase(inode); }

  // Frees the port of any other socket that the commands have closed.
  void FreePort(uint16_t port, uint64_t wanted_by);

  // Drops those that are connected or closed. Returns the milliseconds until it
  // is due again, or -1.
  int Tend();

 private:
  using Clock = std::chrono::steady_clock;

  void EndHopelessConnects() const;
  // Unless `at_once`, only at the second look: one look can miss a descriptor
  // that moves between processes.
  void DropClosed(bool at_once, uint16_t port = 0);

  std::map<uint64_t, Socket> sockets_;
  size_t most_ = 0;
  Clock::time_point next_check_;
  Clock::time_point next_look_;
  Clock::duration rest_{};
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_HELD_SOCKETS_H_
