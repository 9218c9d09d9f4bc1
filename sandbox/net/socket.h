#ifndef BAILIFF_SANDBOX_NET_SOCKET_H_
#define BAILIFF_SANDBOX_NET_SOCKET_H_

// TCP sockets that never block and never raise SIGPIPE.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "base/net/address.h"
#include "sandbox/inside_network.h"

namespace bailiff::net {

// A sandbox's network, or this for the host's.
inline constexpr InsideNetwork* kHostNetwork = nullptr;

// A listening socket.
class Listener {
 public:
  // Port 0 is any free one. A port in use is AlreadyExists, and an address that
  // the machine lacks is Unimplemented.
  static absl::StatusOr<Listener> Open(InsideNetwork* network, Endpoint at);

  // Fails as `Open` would on the host, but never listens.
  static absl::Status Probe(Endpoint at);

  Listener(Listener&&) = default;
  Listener& operator=(Listener&&) = delete;
  // Frees the port, even if a child that the host is just starting has a copy
  // of the descriptor.
  ~Listener();

  // An invalid handle if nobody is waiting.
  absl::StatusOr<Handle> Accept() const;

  const Handle& socket() const { return socket_; }
  const Endpoint& endpoint() const { return endpoint_; }
  // Its name in the kernel's tables.
  uint64_t inode() const { return inode_; }

 private:
  Listener(Handle socket, Endpoint endpoint, uint64_t inode);

  Handle socket_;
  Endpoint endpoint_;
  uint64_t inode_;
};

// The socket becomes writable when `FinishConnect` has the answer.
absl::StatusOr<Handle> StartConnect(InsideNetwork* network, Endpoint to);
absl::Status FinishConnect(const Handle& socket, Endpoint to);

struct Transfer {
  enum State : uint8_t { kOpen, kEnded, kBroken };

  // 0 while open means that the call would have had to wait.
  size_t bytes = 0;
  State state = kOpen;
};

Transfer Receive(const Handle& socket, std::span<char> buffer);
Transfer Send(const Handle& socket, absl::string_view bytes);

// Tells the peer that nothing more will come.
void EndSending(const Handle& socket);

// Makes closing the socket a reset, so that the peer cannot take a broken
// stream for a whole one.
void ResetOnClose(const Handle& socket);

// How many descriptors this process may have open.
size_t DescriptorLimit();

// Asks the system's resolver, and blocks.
absl::StatusOr<std::vector<IpAddress>> ResolveName(const std::string& name);

// The addresses of this machine's own interfaces.
absl::StatusOr<std::vector<IpAddress>> InterfaceAddresses();

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_SOCKET_H_
