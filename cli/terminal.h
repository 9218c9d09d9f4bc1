#ifndef BAILIFF_CLI_TERMINAL_H_
#define BAILIFF_CLI_TERMINAL_H_

#include <optional>

#include "proto/request.pb.h"

namespace bailiff::cli {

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

#endif  // BAILIFF_CLI_TERMINAL_H_
