#ifndef BAILIFF_SANDBOX_NET_OWNERS_SOCKET_TABLE_H_
#define BAILIFF_SANDBOX_NET_OWNERS_SOCKET_TABLE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "base/net/address.h"

namespace bailiff::net {

// A listening TCP socket, as the kernel lists it.
struct ListeningSocket {
  // Whether a connection to 127.0.0.1 or ::1 can arrive at it.
  bool ServesLoopback() const {
    const IpAddress& address = endpoint.address;
    return address == kLoopbackV4 || address == kLoopbackV6 ||
           address == IpAddress::V4(0) || address == IpAddress();
  }

  Endpoint endpoint;
  // On Windows the id of the process that made it, or 0 if none is named.
  uint64_t inode = 0;
  // Made by the user that this process runs as.
  bool same_user = false;
};

// In this process's network.
absl::StatusOr<std::vector<ListeningSocket>> HostListeners();

// In the network that another process is in.
absl::StatusOr<std::vector<ListeningSocket>> ListenersSeenBy(int64_t pid);

// The inode of the socket at the other end of a connection that was accepted in
// that process's network. 0 if there is none, or nobody has it open.
uint64_t ClientOf(const Handle& accepted, int64_t pid);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_OWNERS_SOCKET_TABLE_H_
