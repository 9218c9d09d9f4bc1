#include "sandbox/linux/launcher/broker/slow_open.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>
#include <system_error>
#include <thread>

#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {
namespace {

constexpr int kMostSlowOpens = 256;
constexpr int kInterruption = SIGURG;
constexpr std::chrono::milliseconds kPatience(20);
// The kernel makes this EINTR or a new try, as the caller's handler says.
constexpr int kRestartOrInterrupt = 512;

void MaskInterruption(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, kInterruption);
  pthread_sigmask(how, &signals, nullptr);
}

// One for the whole process goes to its first thread, if that takes it.
bool HasSignalToHandle(pid_t thread) {
  const std::string status = ReadProcessFile(thread, "status");
  const auto field = [&](absl::string_view name) {
    return StatusField(status, name, 16).value_or(0);
  };
  const uint64_t shared = ProcessOf(thread) == thread ? field("ShdPnd") : 0;
  return ((field("SigPnd") | shared) & ~field("SigBlk")) != 0;
}

void OpenAndAnswer(const Listener& listener, const Proc& proc,
                   const seccomp_notif& call, const Handle& file, int flags) {
  std::atomic<pid_t> opener = 0;
  auto opening = std::async(std::launch::async, [&] {
    opener = gettid();
    MaskInterruption(SIG_UNBLOCK);
    Handle opened = proc.Reopen(file, flags);
    const int error = errno;
    return std::pair(std::move(opened), error);
  });
  const auto is_wanted = [&] {
    return listener.IsWaiting(call.id) &&
           !HasSignalToHandle(static_cast<pid_t>(call.pid));
  };
  while (opening.wait_for(kPatience) == std::future_status::timeout) {
    if (!is_wanted() && opener != 0) tgkill(getpid(), opener, kInterruption);
  }
  const auto [opened, error] = opening.get();
  if (opened.valid()) {
    listener.Give(call.id, opened, (flags & O_CLOEXEC) != 0);
  } else {
    listener.Answer(
        call.id, error == EINTR && !is_wanted() ? kRestartOrInterrupt : error);
  }
}

}  // namespace

void BlockSlowOpenSignal() { MaskInterruption(SIG_BLOCK); }

void OpenSlowly(const Listener& listener, const Proc& proc,
                const seccomp_notif& call, Handle file, int flags) {
  static std::atomic<int> waiting = 0;
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) {};
  sigaction(kInterruption, &interrupt, nullptr);
  const auto give_up = [&listener, id = call.id] {
    listener.Answer(id, ENFILE);
    --waiting;
  };
  if (++waiting > kMostSlowOpens) return give_up();
  try {
    std::thread([=, &listener, &proc, file = std::move(file)] {
      try {
        OpenAndAnswer(listener, proc, call, file, flags);
        --waiting;
      } catch (const std::system_error&) {
        give_up();
      }
    }).detach();
  } catch (const std::system_error&) {
    give_up();
  }
}

}  // namespace bailiff
