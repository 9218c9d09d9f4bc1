#include "sandbox/net/dialer.h"

#include <utility>

#include "sandbox/net/socket.h"

namespace bailiff::net {
namespace {

constexpr absl::Duration kHeadStart = absl::Milliseconds(250);

}  // namespace

Dialer::Dialer(EventLoop& loop, InsideNetwork* network,
               std::vector<Endpoint> endpoints, absl::Duration timeout,
               Done done)
    : loop_(loop),
      network_(network),
      endpoints_(std::move(endpoints)),
      done_(std::move(done)),
      next_(loop, [this] { TryNext(); }),
      timeout_(loop, [this] {
        Finish(absl::DeadlineExceededError("the connection timed out"));
      }) {
  next_.ArmAfter(absl::ZeroDuration());
  timeout_.ArmAfter(timeout);
}

void Dialer::TryNext() {
  // Two at a time, which is what a connection's share of descriptors allows.
  while (tried_ < endpoints_.size() && attempts_.size() < 2) {
    const Endpoint& endpoint = endpoints_[tried_++];
    absl::StatusOr<Handle> socket = StartConnect(network_, endpoint);
    if (!socket.ok()) {
      first_error_.Update(socket.status());
      continue;
    }
    const auto attempt = attempts_.emplace(attempts_.end());
    attempt->endpoint = endpoint;
    attempt->socket = *std::move(socket);
    attempt->answered.emplace(loop_, attempt->socket, Event::kWritable,
                              [this, attempt] { OnAnswer(attempt); });
    attempt->answered->Arm();
    next_.ArmAfter(kHeadStart);
    return;
  }
  if (!attempts_.empty()) return;
  first_error_.Update(absl::UnavailableError("no address to connect to"));
  Finish(first_error_);
}

void Dialer::OnAnswer(std::list<Attempt>::iterator attempt) {
  attempt->answered.reset();
  const absl::Status status = FinishConnect(attempt->socket, attempt->endpoint);
  if (status.ok()) return Finish(std::move(attempt->socket));
  first_error_.Update(status);
  attempts_.erase(attempt);
  TryNext();
}

void Dialer::Finish(absl::StatusOr<Handle> result) {
  attempts_.clear();
  next_.Disarm();
  timeout_.Disarm();
  std::exchange(done_, nullptr)(std::move(result));
}

}  // namespace bailiff::net
