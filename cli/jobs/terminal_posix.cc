#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "cli/console/console.h"
#include "cli/jobs/terminal.h"

namespace bailiff::cli {
namespace {

// Those that would end the program, and that class Signals does not catch.
constexpr int kFatalSignals[] = {SIGQUIT, SIGILL,  SIGTRAP, SIGABRT,
                                 SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV,
                                 SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ};

// Here so that a signal handler can reach it.
constinit termios cooked_mode = {};

void RestoreTerminal() {
  tcsetattr(kStdin, TCSANOW, &cooked_mode);
  pollfd room{.fd = kStdout, .events = POLLOUT};
  constexpr int kPatienceMs = 500;
  if (isatty(kStdout) == 0 || poll(&room, 1, kPatienceMs) != 1) return;
  [[maybe_unused]] const ssize_t count =
      write(kStdout, kPlainScreen.data(), kPlainScreen.size());
}

void RestoreAndDie(int number) {
  RestoreTerminal();
  std::signal(number, SIG_DFL);
  raise(number);
}

void ReplaceFatalHandlers(void (*from)(int), void (*to)(int)) {
  for (const int number : kFatalSignals) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == from) std::signal(number, to);
  }
}

}  // namespace

std::optional<v1::TerminalSize> OwnTerminalSize() {
  for (const int stream : {kStdout, kStdin}) {
    winsize window = {};
    if (ioctl(stream, TIOCGWINSZ, &window) < 0 || window.ws_col == 0 ||
        window.ws_row == 0)
      continue;
    v1::TerminalSize size;
    size.set_columns(window.ws_col);
    size.set_rows(window.ws_row);
    return size;
  }
  return std::nullopt;
}

RawMode::RawMode() : active_(tcgetattr(kStdin, &cooked_mode) == 0) {
  if (!active_) return;
  ReplaceFatalHandlers(SIG_DFL, RestoreAndDie);
  termios raw = cooked_mode;
  cfmakeraw(&raw);
  tcsetattr(kStdin, TCSANOW, &raw);
}

RawMode::~RawMode() {
  if (!active_) return;
  RestoreTerminal();
  // The terminal's answers to the job's queries must not reach the person's
  // own shell as if they had been typed.
  tcflush(kStdin, TCIFLUSH);
  ReplaceFatalHandlers(RestoreAndDie, SIG_DFL);
}

}  // namespace bailiff::cli
