#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_BROKER_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_BROKER_H_

// Landlock gives the command no right to change a file. The broker makes each
// such call for it, and each open, once it knows that the rules allow it. So
// what the broker does not do does not happen.

#include <linux/seccomp.h>

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/broker/operation.h"
#include "sandbox/linux/launcher/calls/listener.h"

namespace bailiff {

// Receivers take every trapped call, and wait only for a notice to be taken, so
// that a signal has little time to interrupt one. What needs the rules or the
// lock goes to another thread. All last until init exits, and so must this.
class Broker {
 public:
  // Calls that are not about files go to the pipe `relay`.
  Broker(const Listener& listener, Handle relay, bool may_chroot,
         std::unique_ptr<Workbench> bench)
      : listener_(listener),
        relay_(std::move(relay)),
        may_chroot_(may_chroot),
        bench_(std::move(bench)) {}

  // These three come before the command starts. Every sandbox of a workspace
  // has the same `lock`.
  absl::Status Connect(Channel host, const Handle& lock);
  void SetTerminal(Handle terminal) { bench_->terminal = std::move(terminal); }
  // Becomes a receiver, with no more rights than a command.
  void Receive();

  void Watch(const internal::FileWatch& more) {
    bench_->questions.Watch(more);
    if (more.notices()) bench_->notices.Start();
  }

  // Settles the drafts that are closed. The `last` call, once no process is
  // left, settles all and stops asking.
  std::vector<internal::MissedPath> Report(bool last);

 private:
  struct Trapped {
    seccomp_notif notice{};
    // Only for a call that is about files.
    std::optional<FileCall> call;
  };

  void Take(const seccomp_notif& notice);
  void AddReceivers();
  // False if it has to wait.
  bool Serve(const Trapped& trapped, bool may_wait);
  void Reply(const Trapped& trapped, Outcome outcome);
  void Defer(Trapped trapped);
  void ServeDeferred();
  void Settle(bool all);

  const Listener& listener_;
  const Handle relay_;
  const bool may_chroot_;
  const std::unique_ptr<Workbench> bench_;
  // The lock, opened twice so that it keeps the receivers and the other thread
  // apart too. One receiver has its turn at a time.
  std::mutex receivers_turn_;
  Handle receivers_lock_;
  Handle waiters_lock_;
  std::atomic<bool> connected_ = false;
  std::atomic<bool> has_started_ = false;
  std::atomic<uint64_t> taken_ = 0;

  // Held by whoever may ask the host.
  std::mutex asking_;
  std::mutex queue_mutex_;
  std::deque<Trapped> deferred_;
  Handle doorbell_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_BROKER_H_
