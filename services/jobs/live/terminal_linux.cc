#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "base/status_macros.h"
#include "services/jobs/live/terminal.h"

namespace bailiff::jobs {

absl::Status MakeNonBlocking(const Handle& handle) {
  const int flags = fcntl(handle.get(), F_GETFL);
  return CheckCall(fcntl(handle.get(), F_SETFL, flags | O_NONBLOCK),
                   "set up the job's input");
}

absl::Status SetTerminalSize(const Handle& master,
                             const v1::TerminalSize& size) {
  const winsize window{.ws_row = static_cast<uint16_t>(size.rows()),
                       .ws_col = static_cast<uint16_t>(size.columns())};
  return CheckCall(ioctl(master.get(), TIOCSWINSZ, &window),
                   "resize the terminal");
}

absl::StatusOr<std::string> KeyBytes(const Handle& master, TerminalKey key) {
  termios settings{};
  RETURN_IF_ERROR(CheckCall(tcgetattr(master.get(), &settings),
                            "read the terminal's settings"));
  if (key == TerminalKey::kFlushLine && (settings.c_lflag & ICANON) == 0) {
    return "";
  }
  const bool interrupt = key == TerminalKey::kInterrupt;
  const cc_t chosen = settings.c_cc[interrupt ? VINTR : VEOF];
  const cc_t usual = interrupt ? CINTR : CEOF;
  return std::string(
      1, static_cast<char>(chosen == _POSIX_VDISABLE ? usual : chosen));
}

absl::Status InterruptForeground(const Handle& master) {
  return CheckCall(ioctl(master.get(), TIOCSIG, SIGINT),
                   "interrupt the terminal");
}

void HangUpSession(const Handle& master) {
  const pid_t leader = tcgetsid(master.get());
  if (leader <= 0) return;
  const Handle process(syscall(SYS_pidfd_open, leader, 0));
  // A terminal loses its session when the leader exits, so the same answer now
  // shows that the pid was not reused before it was opened.
  if (process.valid() && tcgetsid(master.get()) == leader) {
    syscall(SYS_pidfd_send_signal, process.get(), SIGHUP, nullptr, 0);
  }
}

}  // namespace bailiff::jobs
