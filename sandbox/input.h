#ifndef BAILIFF_SANDBOX_INPUT_H_
#define BAILIFF_SANDBOX_INPUT_H_

#include <string>
#include <variant>

#include "absl/status/status.h"
#include "bailiff/v1/request.pb.h"
#include "base/handle.h"

namespace bailiff {

struct NoInput {};
struct InputBytes {
  std::string bytes;
};
// One of the host's descriptors, borrowed.
struct InputHandle {
  Handle::Native handle;
};
// A pipe, whose other end the host gets when the command has started.
struct InputPipe {};
// A terminal, which also takes both output streams and gives them as STDOUT.
struct InputTerminal {
  v1::TerminalSize size;
};

// What a terminal's handle cannot do on Windows, where it is only a pipe. Safe
// to share between threads, and to use after the sandbox has ended.
class TerminalControl {
 public:
  virtual ~TerminalControl() = default;

  virtual absl::Status Resize(const v1::TerminalSize& size) = 0;
  // Tells the terminal's programs that it has closed. Returns at once.
  virtual void HangUp() = 0;
};

// What a command reads.
using Input =
    std::variant<NoInput, InputBytes, InputHandle, InputPipe, InputTerminal>;

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_INPUT_H_
