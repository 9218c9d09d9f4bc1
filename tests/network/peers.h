#ifndef BAILIFF_TESTS_NETWORK_PEERS_H_
#define BAILIFF_TESTS_NETWORK_PEERS_H_

// Blocking sockets for tests. A call that waits for a minute fails the test.

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "base/net/address.h"
#include "sandbox/inside_network.h"

namespace bailiff::net {

bool MachineHasIpv6();

// A port that was free on both loopback addresses a moment ago.
uint16_t FreePort();

// One end of a connection.
class Peer {
 public:
  explicit Peer(Handle socket);
  static Peer Connect(uint16_t port, const IpAddress& address = kLoopbackV4);

  void Write(absl::string_view bytes) const;
  void EndWriting() const;
  void Reset();

  // Each returns less if the stream ends first.
  std::string Read(size_t count);
  std::string ReadThrough(absl::string_view ending = "\r\n\r\n");
  std::string ReadToEnd() { return Read(SIZE_MAX); }

  bool was_reset() const { return was_reset_; }
  const Handle& socket() const { return socket_; }

 private:
  Handle socket_;
  bool was_reset_ = false;
};

// Listens on one address. If that is a loopback address and the port is drawn,
// the other one is kept from everybody else, and refuses connections.
class TestServer {
 public:
  explicit TestServer(Endpoint at = {kLoopbackV4}, bool reuse_port = false);

  Peer Accept() const;
  // Whether a connection is waiting right now.
  bool HasCaller() const;

  uint16_t port() const { return port_; }
  const Handle& socket() const { return socket_; }

 private:
  Handle socket_;
  Handle other_family_;
  uint16_t port_ = 0;
};

// Stands in for a sandbox where the separation is not what is tested. Its
// processes are this one's children.
class SameNetwork : public InsideNetwork {
 public:
  absl::StatusOr<Handle> MakeSocket(int domain, int type,
                                    int protocol) override;
  int64_t init_pid() const override;
};

}  // namespace bailiff::net

#endif  // BAILIFF_TESTS_NETWORK_PEERS_H_
