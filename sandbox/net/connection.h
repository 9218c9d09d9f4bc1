#ifndef BAILIFF_SANDBOX_NET_CONNECTION_H_
#define BAILIFF_SANDBOX_NET_CONNECTION_H_

#include <functional>
#include <memory>
#include <stop_token>

#include "base/handle.h"
#include "base/threads/pool.h"
#include "sandbox/net/event_loop.h"
#include "sandbox/net/gateway.h"
#include "sandbox/net/splice.h"

namespace bailiff::net {

// What a gateway's connections share. It outlives them.
struct ConnectionContext {
  EventLoop& loop;
  InsideNetwork* inside;
  Router router;
  GatewayLimits limits;
  SplicePool pipes;
  // For calls of the router, which may block for long and outlast the gateway.
  ThreadPool routings;
  std::stop_source ended;
};

// One accepted socket, from then until it closes.
class Connection {
 public:
  // Called once, from the loop, to have the connection destroyed.
  using Done = std::function<void()>;

  virtual ~Connection() = default;

  // The sandbox has ended. Returns whether something that it sent may still be
  // on its way, and if so finishes once that is passed on.
  virtual bool Drain() = 0;
};

// Through an inward or an outward door.
std::unique_ptr<Connection> ForwardConnection(ConnectionContext& context,
                                              const Door& door, Handle client,
                                              Connection::Done done);

std::unique_ptr<Connection> ProxyConnection(ConnectionContext& context,
                                            const Door& door, Handle client,
                                            Connection::Done done);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_CONNECTION_H_
