#include "sandbox/net/relay.h"

#include <utility>

#include "sandbox/net/socket.h"

namespace bailiff::net {

Relay::Flow::Flow(Relay& relay, EventLoop& loop, Side& source, Side& sink)
    : from(source),
      to(sink),
      pending(std::move(sink.greeting)),
      readable(loop, from.socket, Event::kReadable,
               [&relay, this] { relay.Read(*this); }),
      writable(loop, to.socket, Event::kWritable,
               [&relay, this] { relay.Write(*this); }) {
  (pending.empty() ? readable : writable).Arm();
}

Relay::Relay(EventLoop& loop, SplicePool& pipes, Side inside, Side outside,
             absl::Duration idle_limit, std::function<void()> done)
    : pipes_(pipes),
      inside_(std::move(inside)),
      outside_(std::move(outside)),
      outward_(*this, loop, inside_, outside_),
      inward_(*this, loop, outside_, inside_),
      idle_limit_(idle_limit),
      expiry_(loop, [this] { Finish(); }),
      done_(std::move(done)) {
  expiry_.ArmAfter(idle_limit_);
}

Relay::~Relay() {
  for (Flow* flow : {&outward_, &inward_}) {
    if (!flow->finished) ResetOnClose(flow->to.socket);
    pipes_.Return(std::move(flow->pipe));
  }
}

void Relay::Drain() {
  draining_ = true;
  if (outward_.finished) expiry_.ArmAfter(absl::ZeroDuration());
}

void Relay::Read(Flow& flow) {
  if (!flow.from.filter) flow.pipe = pipes_.Take();
  Transfer moved;
  if (flow.pipe != nullptr) moved = flow.pipe->Fill(flow.from.socket);
  // Splicing also stops at urgent data, which an ordinary read steps over.
  if (moved.bytes == 0 && moved.state == Transfer::kOpen) {
    pipes_.Return(std::move(flow.pipe));
    moved.state = Copy(flow);
  }
  if (moved.state == Transfer::kBroken) return Finish();
  flow.source_ended = moved.state == Transfer::kEnded;
  Write(flow);
}

Transfer::State Relay::Copy(Flow& flow) {
  char buffer[32 << 10];
  const Transfer received = Receive(flow.from.socket, buffer);
  const absl::string_view bytes(buffer, received.bytes);
  if (!flow.from.filter) {
    flow.pending.assign(bytes.data(), bytes.size());
  } else if (!bytes.empty() && !flow.from.filter(bytes, flow.pending)) {
    return Transfer::kEnded;
  }
  return received.state;
}

void Relay::Write(Flow& flow) {
  expiry_.ArmAfter(idle_limit_);
  Transfer sent;
  if (flow.pipe != nullptr) {
    sent = flow.pipe->Empty(flow.to.socket);
    if (flow.pipe->empty()) pipes_.Return(std::move(flow.pipe));
  } else if (!flow.pending.empty()) {
    sent = Send(flow.to.socket, flow.pending);
    flow.pending.erase(0, sent.bytes);
  }

  // A side that takes no more may have sent a last answer, so the other flow
  // goes on.
  const bool behind = flow.pipe != nullptr || !flow.pending.empty();
  flow.finished =
      sent.state == Transfer::kBroken || (flow.source_ended && !behind);
  if (!flow.finished) {
    (behind ? flow.readable : flow.writable).Disarm();
    (behind ? flow.writable : flow.readable).Arm();
    return;
  }
  flow.readable.Disarm();
  flow.writable.Disarm();
  EndSending(flow.to.socket);
  if (outward_.finished && (inward_.finished || draining_)) Finish();
}

void Relay::Finish() { std::exchange(done_, nullptr)(); }

}  // namespace bailiff::net
