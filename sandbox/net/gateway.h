#ifndef BAILIFF_SANDBOX_NET_GATEWAY_H_
#define BAILIFF_SANDBOX_NET_GATEWAY_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "sandbox/inside_network.h"
#include "sandbox/net/route.h"
#include "sandbox/net/socket.h"

namespace bailiff::net {

struct GatewayLimits {
  // Also at most a quarter of the process's descriptors. Further connections
  // wait to be accepted.
  size_t connections = 4096;
  // Calls of the router under way. Further ones wait.
  size_t routings = 64;
  // For a request to the proxy to arrive whole.
  absl::Duration request_time = absl::Seconds(30);
  absl::Duration connect_time = absl::Seconds(60);
  // Without a byte either way.
  absl::Duration proxy_idle_time = absl::Minutes(15);
  absl::Duration port_idle_time = absl::Hours(1);
  // At the end, for what the command sent to be passed on.
  absl::Duration drain_time = absl::Milliseconds(500);
};

// A listener, and where its connections go.
struct Door {
  enum Kind : uint8_t {
    // From the host to `port` on the sandbox's loopback.
    kInward,
    // From the sandbox to `port` on the host's loopback.
    kOutward,
    // From the sandbox to wherever the router allows.
    kProxy,
  };

  Kind kind;
  Listener listener;
  uint16_t port = 0;
  // If set, asked before each connection. False closes the door for good.
  std::function<bool()> still_open;
  // If set, false resets that one connection.
  std::function<bool(const Handle& client)> admits;
  // For a kProxy door with a `port`: every connection is a tunnel to this host.
  std::string host;
};

// All the traffic between one sandbox and the outside, on one thread.
class Gateway {
 public:
  struct Options {
    std::shared_ptr<InsideNetwork> inside;
    std::vector<Door> doors;
    Router router;
    GatewayLimits limits;
  };

  static absl::StatusOr<std::unique_ptr<Gateway>> Start(Options options);
  // Every socket is closed when it returns.
  ~Gateway();

 private:
  class Server;
  Gateway(std::unique_ptr<Server> server, std::thread thread);

  std::unique_ptr<Server> server_;
  std::thread thread_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_GATEWAY_H_
