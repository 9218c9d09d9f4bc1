#include "sandbox/net/event_loop.h"

#include <event2/event.h>

#include <array>
#include <utility>

#include "base/status_macros.h"

namespace bailiff::net {
namespace {

// libevent prints and exits if it cannot open the three descriptors of a new
// base, so a process that is near its limit has to find out first.
absl::Status CheckSpareDescriptors(const Handle& any) {
  std::array<Handle, 16> spares;
  for (Handle& spare : spares) {
    ASSIGN_OR_RETURN(spare, Handle::Duplicate(any.get()));
  }
  return absl::OkStatus();
}

void CallEvent(evutil_socket_t, int16_t, void* callback) {
  // A copy, since the call may destroy the event.
  const std::function<void()> copy =
      *static_cast<std::function<void()>*>(callback);
  copy();
}

}  // namespace

Event::Event(EventLoop& loop, Handle::Native native, int flags,
             std::function<void()> callback)
    : callback_(std::move(callback)),
      event_(event_new(loop.base_, native, flags, CallEvent, &callback_)) {}

Event::Event(EventLoop& loop, const Handle& handle, Kind kind,
             std::function<void()> callback)
    : Event(loop, handle.get(),
            EV_PERSIST | (kind == kReadable ? EV_READ : EV_WRITE),
            std::move(callback)) {}

Event::Event(EventLoop& loop, std::function<void()> callback)
    : Event(loop, Handle::kInvalid, 0, std::move(callback)) {}

Event::~Event() { event_free(event_); }

void Event::Arm() { event_add(event_, nullptr); }

void Event::ArmAfter(absl::Duration delay) {
  const timeval time = absl::ToTimeval(delay);
  event_add(event_, &time);
}

void Event::Disarm() { event_del(event_); }

void Mailbox::Post(std::function<void()> task) {
  const absl::MutexLock lock(&mutex_);
  if (tasks_.empty()) WriteAll(bell_.write.get(), "!").IgnoreError();
  tasks_.push_back(std::move(task));
}

void Mailbox::Deliver() {
  std::vector<std::function<void()>> tasks;
  {
    const absl::MutexLock lock(&mutex_);
    char ring[1];
    ReadSome(bell_.read.get(), ring).IgnoreError();
    tasks.swap(tasks_);
  }
  for (const std::function<void()>& task : tasks) task();
}

absl::StatusOr<std::unique_ptr<EventLoop>> EventLoop::Create() {
  ASSIGN_OR_RETURN(Pipe bell, Pipe::Create());
  RETURN_IF_ERROR(CheckSpareDescriptors(bell.read));
  event_config* config = event_config_new();
  event_config_set_flag(config,
                        EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
  event_base* base = event_base_new_with_config(config);
  event_config_free(config);
  if (base == nullptr) return absl::InternalError("cannot make an event loop");
  return std::unique_ptr<EventLoop>(new EventLoop(base, std::move(bell)));
}

EventLoop::EventLoop(event_base* base, Pipe bell)
    : base_(base),
      mailbox_(std::make_shared<Mailbox>(std::move(bell))),
      mail_(std::make_unique<Event>(*this, mailbox_->bell_.read,
                                    Event::kReadable,
                                    [this] { mailbox_->Deliver(); })) {
  mail_->Arm();
}

EventLoop::~EventLoop() {
  mail_.reset();
  event_base_free(base_);
}

void EventLoop::Run() { event_base_dispatch(base_); }

void EventLoop::Quit() { event_base_loopbreak(base_); }

}  // namespace bailiff::net
