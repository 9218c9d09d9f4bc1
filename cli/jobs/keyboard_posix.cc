#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "cli/console/console.h"
#include "cli/jobs/keyboard.h"

namespace bailiff::cli {
namespace {

// Reading the terminal from there would stop this program.
bool IsInBackground() {
  const pid_t foreground = tcgetpgrp(kStdin);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

bool PersonIsThere() {
  return isatty(kStdin) != 0 && isatty(kStderr) != 0 && !IsInBackground();
}

bool WaitForTyping(int milliseconds) {
  pollfd typed{.fd = IsInBackground() ? -1 : kStdin, .events = POLLIN};
  return poll(&typed, 1, milliseconds) == 1;
}

void DropTypedAhead() { tcflush(kStdin, TCIFLUSH); }

}  // namespace bailiff::cli
