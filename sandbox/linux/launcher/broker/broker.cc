#include "sandbox/linux/launcher/broker/broker.h"

#include <linux/capability.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/status_macros.h"
#include "sandbox/linux/launcher/broker/slow_open.h"
#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {
namespace {

// A short command does not pay for more.
constexpr uint64_t kCallsForOneReceiver = 16;

// The one that is kept reads the arguments of a process that is not dumpable.
bool KeepOnlyTracing() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
  if (syscall(SYS_capget, &header, sets) < 0) return false;
  const uint32_t tracing = sets[0].permitted & 1U << CAP_SYS_PTRACE;
  sets[0] = {.effective = tracing, .permitted = tracing};
  sets[1] = {};
  return syscall(SYS_capset, &header, sets) == 0;
}

class HeldLock {
 public:
  HeldLock(const Handle& lock, bool wait)
      : lock_(lock),
        held_(TEMP_FAILURE_RETRY(
                  flock(lock.get(), LOCK_EX | (wait ? 0 : LOCK_NB))) == 0) {}
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  ~HeldLock() {
    if (held_) flock(lock_.get(), LOCK_UN);
  }

  bool held() const { return held_; }

 private:
  const Handle& lock_;
  bool held_;
};

}  // namespace

absl::Status Broker::Connect(Channel host, const Handle& lock) {
  const Handle own(lock.valid() ? -1 : memfd_create("lock", MFD_CLOEXEC));
  for (Handle* copy : {&receivers_lock_, &waiters_lock_}) {
    *copy = bench_->proc.Reopen(lock.valid() ? lock : own, O_RDWR);
    RETURN_IF_ERROR(CheckCall(copy->get(), "open the workspace's lock"));
  }
  bench_->questions.Connect(std::move(host));
  connected_ = true;
  return absl::OkStatus();
}

void Broker::Receive() {
  // Without a receiver the command would wait for ever.
  if (!KeepOnlyTracing()) _exit(1);
  while (true) {
    seccomp_notif notice;
    const int error = listener_.Receive(notice);
    if (error == 0) {
      if (++taken_ == kCallsForOneReceiver) AddReceivers();
      Take(notice);
      continue;
    }
    if (error != ENOENT) _exit(1);
    pollfd callers{listener_.descriptor(), 0};
    if (poll(&callers, 1, 0) > 0 && (callers.revents & POLLHUP) != 0) return;
  }
}

// A receiver that has given a descriptor is woken on another processor, which
// takes longer than the open did. Meanwhile a second one takes the next call.
void Broker::AddReceivers() {
  const unsigned wanted =
      std::min(std::thread::hardware_concurrency(), bench_->most_receivers);
  try {
    for (unsigned count = 1; count < wanted; ++count) {
      std::thread([this] { Receive(); }).detach();
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // One is enough.
  }
}

void Broker::Take(const seccomp_notif& notice) {
  // Through /proc, only init's first thread can write.
  if (notice.data.nr == SYS_rt_sigaction && !ProcessMemory::GoesThroughProc()) {
    return listener_.RestartAfterSignal(notice);
  }
  if ((notice.data.nr == SYS_execve || notice.data.nr == SYS_execveat) &&
      std::cmp_equal(notice.pid, bench_->first_program.load()) &&
      has_started_.exchange(true)) {
    bench_->first_program = 0;
  }
  Trapped trapped{notice};
  if (IsFileCall(notice.data.nr)) {
    const auto thread = static_cast<pid_t>(notice.pid);
    ProcessMemory memory(thread);
    int error = DecodeFileCall(notice.data, memory, trapped.call.emplace());
    // A browser shuts its own processes in a root that is empty.
    if (may_chroot_ && ProcessLink(thread, "root") != "/") error = ENOENT;
    if (bench_->only_helps_overlay) {
      if (error != 0) return listener_.Continue(notice.id);
    } else if (!connected_) {
      error = EACCES;
    }
    if (error != 0) return listener_.Answer(notice.id, error);
  }
  // A draft that has been closed is settled before any later call.
  if (bench_->questions.has_drafts() || !Serve(trapped, false)) {
    Defer(std::move(trapped));
  }
}

bool Broker::Serve(const Trapped& trapped, bool may_wait) {
  Outcome outcome{Outcome::Kind::kForbidden};
  if (!trapped.call) {
    bench_->gifts.AwaitClosed();
    if (TriesALock(trapped.notice.data.nr))
      outcome.kind = Outcome::Kind::kContinue;
  } else if (bench_->only_helps_overlay) {
    outcome = Operation(*bench_, *trapped.call,
                        static_cast<pid_t>(trapped.notice.pid), may_wait)
                  .HelpOverlay();
  } else {
    std::unique_lock turn(receivers_turn_, std::defer_lock);
    std::optional<HeldLock> lock;
    if (!trapped.call->OnlyReads()) {
      if (!may_wait) turn.lock();
      lock.emplace(may_wait ? waiters_lock_ : receivers_lock_, may_wait);
      if (!lock->held() && !may_wait) return false;
      // Or its change could come after those that were made since it gave up.
      if (!listener_.IsWaiting(trapped.notice.id)) return true;
    }
    Operation operation(*bench_, *trapped.call,
                        static_cast<pid_t>(trapped.notice.pid), may_wait);
    // Handing each to the other thread would cost more than the notice itself.
    std::unique_lock asking(asking_, std::defer_lock);
    if (lock && !may_wait && asking.try_lock()) operation.AllowNotices();
    outcome =
        lock && !lock->held() ? Outcome{.error = ENOLCK} : operation.Run();
  }
  if (outcome.kind == Outcome::Kind::kNeedsHost) return false;
  Reply(trapped, std::move(outcome));
  return true;
}

void Broker::Reply(const Trapped& trapped, Outcome outcome) {
  const seccomp_notif& notice = trapped.notice;
  const int flags = trapped.call ? trapped.call->flags : 0;
  switch (outcome.kind) {
    case Outcome::Kind::kReturn:
      return listener_.Answer(notice.id, outcome.error);
    case Outcome::Kind::kGive:
      return bench_->gifts.Give(listener_, notice.id, std::move(outcome.file),
                                (flags & O_CLOEXEC) != 0);
    case Outcome::Kind::kOpenSlowly:
      return OpenSlowly(listener_, bench_->proc, bench_->gifts, notice,
                        std::move(outcome.file), flags);
    case Outcome::Kind::kContinue:
      return listener_.Continue(notice.id);
    default:
      // Init's first thread judges execs, and refuses and counts the rest.
      if (write(relay_.get(), &notice, sizeof notice) < 0) {
        listener_.Answer(notice.id, EPERM);
      }
  }
}

void Broker::Defer(Trapped trapped) {
  const std::lock_guard lock(queue_mutex_);
  // From this thread, so that it has these rights.
  if (!doorbell_.valid()) {
    doorbell_ = Handle(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    try {
      if (doorbell_.valid()) std::thread([this] { ServeDeferred(); }).detach();
    } catch (const std::system_error&) {
      doorbell_.Close();
    }
    if (!doorbell_.valid()) return listener_.Answer(trapped.notice.id, ENOMEM);
  }
  deferred_.push_back(std::move(trapped));
  eventfd_write(doorbell_.get(), 1);
}

void Broker::Settle(bool all) {
  Questions& questions = bench_->questions;
  pollfd closed{questions.closed(), POLLIN};
  if (!questions.has_drafts() || (!all && poll(&closed, 1, 0) <= 0)) return;
  if (const HeldLock lock(waiters_lock_, true); lock.held()) {
    questions.Settle(all);
  }
}

void Broker::ServeDeferred() {
  while (true) {
    const Questions& questions = bench_->questions;
    pollfd sources[] = {
        {doorbell_.get(), POLLIN},
        {questions.has_drafts() ? questions.closed() : -1, POLLIN}};
    poll(sources, std::size(sources), -1);
    eventfd_t rings = 0;
    eventfd_read(doorbell_.get(), &rings);
    std::unique_lock queue_lock(queue_mutex_);
    const std::deque<Trapped> calls = std::exchange(deferred_, {});
    queue_lock.unlock();
    const std::lock_guard asking(asking_);
    Settle(false);
    for (const Trapped& trapped : calls) Serve(trapped, true);
  }
}

std::vector<internal::MissedPath> Broker::Report(bool last) {
  bench_->gifts.AwaitClosed();
  asking_.lock();
  Settle(last);
  if (!last) asking_.unlock();
  return bench_->missed.Take();
}

}  // namespace bailiff
