#include "sandbox/linux/launcher/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/status_macros.h"

namespace bailiff {

absl::StatusOr<Terminal> Terminal::Open(uint16_t columns, uint16_t rows) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  constexpr absl::string_view kWhat = "open a terminal";
  Terminal terminal;
  ASSIGN_OR_RETURN(terminal.master,
                   Handle::Adopt(open("/dev/ptmx", kFlags), kWhat));
  const int master = terminal.master.get();
  const int unlocked = 0;
  RETURN_IF_ERROR(CheckCall(ioctl(master, TIOCSPTLCK, &unlocked), kWhat));
  const winsize size{.ws_row = rows, .ws_col = columns};
  RETURN_IF_ERROR(CheckCall(ioctl(master, TIOCSWINSZ, &size), kWhat));
  // So that erasing takes back a whole character.
  termios modes{};
  RETURN_IF_ERROR(CheckCall(tcgetattr(master, &modes), kWhat));
  modes.c_iflag |= IUTF8;
  RETURN_IF_ERROR(CheckCall(tcsetattr(master, TCSANOW, &modes), kWhat));
  ASSIGN_OR_RETURN(terminal.peer,
                   Handle::Adopt(ioctl(master, TIOCGPTPEER, kFlags), kWhat));
  return terminal;
}

}  // namespace bailiff
