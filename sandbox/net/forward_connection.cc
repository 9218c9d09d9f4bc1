#include <optional>
#include <utility>
#include <vector>

#include "sandbox/net/connection.h"
#include "sandbox/net/dialer.h"
#include "sandbox/net/relay.h"

namespace bailiff::net {
namespace {

// The server may have bound either address. The client's own choice goes first.
std::vector<Endpoint> LoopbackEndpoints(const Door& door) {
  std::vector<Endpoint> endpoints = {{kLoopbackV4, door.port},
                                     {kLoopbackV6, door.port}};
  if (!door.listener.endpoint().address.is_v4()) {
    std::swap(endpoints[0], endpoints[1]);
  }
  return endpoints;
}

class Forwarder : public Connection {
 public:
  Forwarder(ConnectionContext& context, const Door& door, Handle client,
            Done done)
      : context_(context),
        inward_(door.kind == Door::kInward),
        client_(std::move(client)),
        done_(std::move(done)),
        dialer_(context.loop, inward_ ? context.inside : kHostNetwork,
                LoopbackEndpoints(door), context.limits.connect_time,
                std::bind_front(&Forwarder::OnConnected, this)) {}

  // A reset is the nearest thing to a refusal, once a connection is accepted.
  ~Forwarder() override {
    if (client_.valid()) ResetOnClose(client_);
  }

  bool Drain() override {
    draining_ = true;
    if (relay_) relay_->Drain();
    return relay_ || !inward_;
  }

 private:
  void OnConnected(absl::StatusOr<Handle> server) {
    if (!server.ok()) return std::exchange(done_, nullptr)();
    Relay::Side inside{std::move(client_)};
    Relay::Side outside{*std::move(server)};
    if (inward_) std::swap(inside, outside);
    relay_.emplace(context_.loop, context_.pipes, std::move(inside),
                   std::move(outside), context_.limits.port_idle_time,
                   std::move(done_));
    if (draining_) relay_->Drain();
  }

  ConnectionContext& context_;
  bool inward_;
  bool draining_ = false;
  Handle client_;
  Done done_;
  Dialer dialer_;
  std::optional<Relay> relay_;
};

}  // namespace

std::unique_ptr<Connection> ForwardConnection(ConnectionContext& context,
                                              const Door& door, Handle client,
                                              Connection::Done done) {
  return std::make_unique<Forwarder>(context, door, std::move(client),
                                     std::move(done));
}

}  // namespace bailiff::net
