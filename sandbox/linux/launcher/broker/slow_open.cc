#include "sandbox/linux/launcher/broker/slow_open.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {
namespace {

constexpr int kMostSlowOpens = 256;
constexpr int kInterruption = SIGURG;
constexpr std::chrono::milliseconds kPatience(20);

void MaskInterruption(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, kInterruption);
  pthread_sigmask(how, &signals, nullptr);
}

// The threads that are in an open, and whether each one's caller still waits.
struct Openers {
  std::mutex mutex;
  std::map<pid_t, std::function<bool()>> is_awaited;
};

Openers& TheOpeners() {
  static Openers& openers = *new Openers;
  return openers;
}

void OpenAndAnswer(const Listener& listener, const Proc& proc,
                   const seccomp_notif& call, const Handle& file, int flags) {
  const auto is_awaited = [&] { return listener.IsWaiting(call.id); };
  const auto is_wanted = [&] {
    return is_awaited() && !HasSignalToHandle(static_cast<pid_t>(call.pid));
  };
  std::atomic<pid_t> opener = 0;
  auto opening = std::async(std::launch::async, [&] {
    Openers& openers = TheOpeners();
    opener = gettid();
    MaskInterruption(SIG_UNBLOCK);
    std::unique_lock lock(openers.mutex);
    openers.is_awaited[opener] = is_awaited;
    lock.unlock();
    Handle opened;
    int error = 0;
    // Another thread may have taken the signal since.
    do {
      opened = proc.Reopen(file, flags);
      error = opened.valid() ? 0 : errno;
    } while (error == EINTR && is_wanted());
    lock.lock();
    openers.is_awaited.erase(opener);
    return std::pair(std::move(opened), error);
  });
  while (opening.wait_for(kPatience) == std::future_status::timeout) {
    if (!is_wanted() && opener != 0) tgkill(getpid(), opener, kInterruption);
  }
  const auto [opened, error] = opening.get();
  if (opened.valid()) {
    listener.Give(call.id, opened, (flags & O_CLOEXEC) != 0);
  } else {
    listener.Answer(call.id, error == EINTR ? kRestartOrInterrupt : error);
  }
}

}  // namespace

void BlockSlowOpenSignal() { MaskInterruption(SIG_BLOCK); }

void EndAbandonedOpens() {
  Openers& openers = TheOpeners();
  for (int tries = 0; tries < 100; ++tries) {
    std::unique_lock lock(openers.mutex);
    bool any = false;
    for (const auto& [opener, is_awaited] : openers.is_awaited) {
      if (!is_awaited()) any |= tgkill(getpid(), opener, kInterruption) == 0;
    }
    if (!any) return;
    lock.unlock();
    usleep(100);
  }
}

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
