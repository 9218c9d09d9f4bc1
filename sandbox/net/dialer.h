#ifndef BAILIFF_SANDBOX_NET_DIALER_H_
#define BAILIFF_SANDBOX_NET_DIALER_H_

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/handle.h"
#include "base/net/address.h"
#include "sandbox/inside_network.h"
#include "sandbox/net/event_loop.h"

namespace bailiff::net {

// Connects to the first of some endpoints that answers. Each has a head start
// on the next, so one that stays silent costs only a moment.
class Dialer {
 public:
  // Called once, from the loop. It may destroy the dialer.
  using Done = std::function<void(absl::StatusOr<Handle>)>;

  Dialer(EventLoop& loop, InsideNetwork* network,
         std::vector<Endpoint> endpoints, absl::Duration timeout, Done done);

 private:
  struct Attempt {
    Endpoint endpoint;
    Handle socket;
    std::optional<Event> answered;
  };

  void TryNext();
  void OnAnswer(std::list<Attempt>::iterator attempt);
  void Finish(absl::StatusOr<Handle> result);

  EventLoop& loop_;
  InsideNetwork* network_;
  std::vector<Endpoint> endpoints_;
  size_t tried_ = 0;
  std::list<Attempt> attempts_;
  absl::Status first_error_;
  Done done_;
  Event next_;
  Event timeout_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_DIALER_H_
