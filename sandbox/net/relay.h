#ifndef BAILIFF_SANDBOX_NET_RELAY_H_
#define BAILIFF_SANDBOX_NET_RELAY_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/handle.h"
#include "sandbox/net/event_loop.h"
#include "sandbox/net/splice.h"

namespace bailiff::net {

// Carries bytes both ways between a command's connection and one outside. It
// reads from a side only when the other has taken everything, and each way ends
// by itself.
class Relay {
 public:
  // Appends what to pass on for `in`. False ends the stream after that.
  using Filter = std::function<bool(absl::string_view in, std::string& out)>;

  struct Side {
    Handle socket;
    // Sent to this side before anything else.
    std::string greeting;
    // Applied to what this side sends.
    Filter filter;
  };

  // `done` is called once, from the loop, and must destroy the relay.
  Relay(EventLoop& loop, SplicePool& pipes, Side inside, Side outside,
        absl::Duration idle_limit, std::function<void()> done);
  ~Relay();

  // Finishes as soon as all that the command sent has been passed on.
  void Drain();

 private:
  // One of the two directions.
  struct Flow {
    Flow(Relay& relay, EventLoop& loop, Side& source, Side& sink);

    Side& from;
    Side& to;
    // What `to` has yet to take is in one of these two.
    std::string pending;
    std::unique_ptr<SplicePipe> pipe;
    bool source_ended = false;
    bool finished = false;
    Event readable;
    Event writable;
  };

  void Read(Flow& flow);
  Transfer::State Copy(Flow& flow);
  void Write(Flow& flow);
  void Finish();

  SplicePool& pipes_;
  Side inside_;
  Side outside_;
  Flow outward_;
  Flow inward_;
  absl::Duration idle_limit_;
  Event expiry_;
  bool draining_ = false;
  std::function<void()> done_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_RELAY_H_
