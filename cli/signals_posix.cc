#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

#include "base/handle.h"
#include "base/status_macros.h"
#include "cli/signals.h"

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

absl::StatusOr<std::stop_token> WatchSignals(std::function<void()> on_resize) {
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Create());
  RETURN_IF_ERROR(CheckCall(fcntl(pipe.write.get(), F_SETFL, O_NONBLOCK),
                            "set up the signal pipe"));
  signal_pipe = pipe.write.Release();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) CatchUnlessIgnored(number);
  if (on_resize) CatchUnlessIgnored(SIGWINCH);
  std::stop_source source;
  std::thread([source, from = std::move(pipe.read),
               on_resize = std::move(on_resize)]() mutable {
    char number = 0;
    while (ReadSome(from.get(), {&number, 1}).value_or(0) == 1) {
      if (number == SIGWINCH) {
        on_resize();
      } else {
        source.request_stop();
      }
    }
  }).detach();
  return source.get_token();
}

}  // namespace bailiff::cli
