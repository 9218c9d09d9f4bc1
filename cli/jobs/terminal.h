#ifndef BAILIFF_CLI_JOBS_TERMINAL_H_
#define BAILIFF_CLI_JOBS_TERMINAL_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "bailiff/v1/request.pb.h"

namespace bailiff::cli {

// What a full-screen program may have left switched on.
inline constexpr absl::string_view kPlainScreen =
    "\x1b[?1047l"                                   // The second screen.
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l"  // Reports of the mouse,
    "\x1b[?1004l\x1b[?2004l"                        // of focus and of pastes.
    "\x1b[?1l\x1b>"                                 // Other codes for keys.
    "\x1b[?25h\x1b[0m";                             // A hidden cursor, colours.

// Of the person's terminal, if there is one that knows its size.
std::optional<v1::TerminalSize> OwnTerminalSize();

// While this lasts, each key goes unchanged to whoever reads stdin. The
// terminal is put back when it ends, and when a signal ends the program. It
// does nothing unless stdin is a terminal. One at a time.
class RawMode {
 public:
  RawMode();
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode();

  bool active() const { return active_; }

 private:
  bool active_ = false;
};

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_JOBS_TERMINAL_H_
