#ifndef BAILIFF_SANDBOX_NET_EVENT_LOOP_H_
#define BAILIFF_SANDBOX_NET_EVENT_LOOP_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "base/handle.h"

struct event;
struct event_base;

namespace bailiff::net {

class EventLoop;

// Calls back on the loop's thread while it is armed. It must go before its
// descriptor does, and may be destroyed from any callback, its own included.
class Event {
 public:
  enum Kind : uint8_t { kReadable, kWritable };

  // Each time the loop finds the descriptor ready.
  Event(EventLoop& loop, const Handle& handle, Kind kind,
        std::function<void()> callback);
  // A timer, which fires once for each `ArmAfter`.
  Event(EventLoop& loop, std::function<void()> callback);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void Arm();
  // Replaces any earlier time.
  void ArmAfter(absl::Duration delay);
  void Disarm();

 private:
  Event(EventLoop& loop, Handle::Native native, int flags,
        std::function<void()> callback);

  std::function<void()> callback_;
  event* event_;
};

// How other threads hand work to a loop. It can outlive the loop, and what is
// posted then never runs.
class Mailbox {
 public:
  explicit Mailbox(Pipe bell) : bell_(std::move(bell)) {}

  void Post(std::function<void()> task);

 private:
  friend class EventLoop;
  void Deliver();

  // Holds one byte while there are tasks.
  Pipe bell_;
  absl::Mutex mutex_;
  std::vector<std::function<void()>> tasks_;
};

// One libevent base, used by one thread at a time, so that libevent's
// process-wide locking and signal handling stay off.
class EventLoop {
 public:
  static absl::StatusOr<std::unique_ptr<EventLoop>> Create();
  // After all of its events.
  ~EventLoop();

  // Until a callback calls `Quit`.
  void Run();
  void Quit();

  const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }

 private:
  friend class Event;
  EventLoop(event_base* base, Pipe bell);

  event_base* base_;
  std::shared_ptr<Mailbox> mailbox_;
  std::unique_ptr<Event> mail_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_EVENT_LOOP_H_
