#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "base/handle.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "cli/console/signals.h"

namespace bailiff::cli {
namespace {

// Stopping a token runs callbacks, which a signal handler may not do. So the
// handler passes the signal's number through this pipe to a thread.
constinit std::atomic<int> signal_pipe = Handle::kInvalid;

void ForwardSignal(int number) {
  const int error = errno;
  const char byte = static_cast<char>(number);
  [[maybe_unused]] const ssize_t count = write(signal_pipe, &byte, 1);
  errno = error;
}

void CatchUnlessIgnored(int number) {
  struct sigaction action = {};
  sigaction(number, nullptr, &action);
  if (action.sa_handler == SIG_IGN) return;
  action.sa_handler = ForwardSignal;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

}  // namespace

struct Signals::State {
  void Handle(int number) {
    if (number != SIGWINCH) {
      source.request_stop();
      return;
    }
    const std::lock_guard lock(mutex);
    if (on_resize) on_resize();
  }

  std::stop_source source;
  std::mutex mutex;
  std::function<void()> on_resize;
};

absl::StatusOr<Signals> Signals::Watch() {
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Create());
  RETURN_IF_ERROR(CheckCall(fcntl(pipe.write.get(), F_SETFL, O_NONBLOCK),
                            "set up the signal pipe"));
  signal_pipe = pipe.write.Release();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) CatchUnlessIgnored(number);
  const auto state = std::make_shared<State>();
  absl::StatusOr<std::thread> forward =
      StartThread([state, from = std::move(pipe.read)] {
        char number = 0;
        while (ReadSome(from.get(), {&number, 1}).value_or(0) == 1)
          state->Handle(number);
      });
  RETURN_IF_ERROR(forward.status());
  forward->detach();
  return Signals(state);
}

std::stop_token Signals::token() const { return state_->source.get_token(); }

void Signals::OnResize(std::function<void()> handler) const {
  CatchUnlessIgnored(SIGWINCH);
  const std::lock_guard lock(state_->mutex);
  state_->on_resize = std::move(handler);
}

}  // namespace bailiff::cli
