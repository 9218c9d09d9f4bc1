#include "sandbox/net/gateway.h"

#include <algorithm>
#include <csignal>
#include <list>
#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "base/thread.h"
#include "sandbox/net/connection.h"
#include "sandbox/net/event_loop.h"

namespace bailiff::net {
namespace {

// The host needs the rest of its open files for itself.
constexpr size_t kDescriptorShare = 4;

}  // namespace

// Everything but `Stop` runs on the loop's thread.
class Gateway::Server {
 public:
  Server(std::unique_ptr<EventLoop> loop, Options options)
      : loop_(std::move(loop)),
        inside_(std::move(options.inside)),
        context_{.loop = *loop_,
                 .inside = inside_.get(),
                 .router = std::move(options.router),
                 .limits = options.limits,
                 .routings = ThreadPool(options.limits.routings)},
        max_connections_(std::min(options.limits.connections,
                                  DescriptorLimit() / kDescriptorShare)),
        resume_(*loop_, [this] { SetAccepting(true); }),
        give_up_(*loop_, [this] { loop_->Quit(); }) {
    for (Door& door : options.doors) {
      const auto entrance =
          entrances_.emplace(entrances_.end(), std::move(door));
      entrance->knock.emplace(*loop_, entrance->door.listener.socket(),
                              Event::kReadable,
                              [this, entrance] { OnKnock(entrance); });
    }
    SetAccepting(true);
  }

  void Run() {
    // splice has no MSG_NOSIGNAL. The signal goes to the calling thread, so
    // here it stays pending and ends with the thread.
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    loop_->Run();
    connections_.clear();
    entrances_.clear();
    context_.routings.Abandon();
    context_.ended.request_stop();
  }

  void Stop() {
    loop_->mailbox()->Post([this] { Drain(); });
  }

 private:
  struct Entrance {
    explicit Entrance(Door opened) : door(std::move(opened)) {}

    Door door;
    std::optional<Event> knock;
  };

  void SetAccepting(bool accepting) {
    accepting_ = accepting;
    for (Entrance& entrance : entrances_) {
      accepting ? entrance.knock->Arm() : entrance.knock->Disarm();
    }
  }

  void OnKnock(std::list<Entrance>::iterator entrance) {
    const Door& door = entrance->door;
    if (door.still_open && !door.still_open()) {
      entrances_.erase(entrance);
    } else {
      Admit(door);
    }
  }

  // Returns whether a connection was taken.
  bool Admit(const Door& door) {
    if (connections_.size() >= max_connections_) {
      SetAccepting(false);
      return false;
    }
    absl::StatusOr<Handle> client = door.listener.Accept();
    if (!client.ok()) {
      // Out of descriptors, most likely. Trying again at once would spin.
      SetAccepting(false);
      resume_.ArmAfter(absl::Milliseconds(100));
      return false;
    }
    if (!client->valid()) return false;
    if (door.admits && !door.admits(*client)) {
      ResetOnClose(*client);
      return true;
    }
    const auto slot = connections_.emplace(connections_.end());
    const auto done = [this, slot] { Remove(slot); };
    *slot = door.kind == Door::kProxy
                ? ProxyConnection(context_, door, *std::move(client), done)
                : ForwardConnection(context_, door, *std::move(client), done);
    return true;
  }

  void Remove(std::list<std::unique_ptr<Connection>>::iterator slot) {
    connections_.erase(slot);
    if (!accepting_) SetAccepting(true);
    if (draining_ && connections_.empty()) loop_->Quit();
  }

  void Drain() {
    draining_ = true;
    // A command can connect, send and exit before the loop has had a turn.
    for (const Entrance& entrance : entrances_) {
      const Door& door = entrance.door;
      if (door.kind != Door::kOutward) continue;
      if (door.still_open && !door.still_open()) continue;
      while (Admit(door)) continue;
    }
    entrances_.clear();
    connections_.remove_if([](const auto& one) { return !one->Drain(); });
    give_up_.ArmAfter(context_.limits.drain_time);
    if (connections_.empty()) loop_->Quit();
  }

  std::unique_ptr<EventLoop> loop_;
  std::shared_ptr<InsideNetwork> inside_;
  ConnectionContext context_;
  size_t max_connections_;
  std::list<Entrance> entrances_;
  std::list<std::unique_ptr<Connection>> connections_;
  bool accepting_ = false;
  bool draining_ = false;
  Event resume_;
  Event give_up_;
};

absl::StatusOr<std::unique_ptr<Gateway>> Gateway::Start(Options options) {
  ASSIGN_OR_RETURN(std::unique_ptr<EventLoop> loop, EventLoop::Create());
  auto server = std::make_unique<Server>(std::move(loop), std::move(options));
  ASSIGN_OR_RETURN(std::thread thread,
                   StartThread([server = server.get()] { server->Run(); }));
  return std::unique_ptr<Gateway>(
      new Gateway(std::move(server), std::move(thread)));
}

Gateway::Gateway(std::unique_ptr<Server> server, std::thread thread)
    : server_(std::move(server)), thread_(std::move(thread)) {}

Gateway::~Gateway() {
  server_->Stop();
  thread_.join();
}

}  // namespace bailiff::net
