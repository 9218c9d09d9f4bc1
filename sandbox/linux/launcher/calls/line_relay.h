#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_LINE_RELAY_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_LINE_RELAY_H_

#include <optional>

#include "base/handle.h"

namespace bailiff {

// See host_line.h. A socket carries descriptors too, and whoever discards one
// may wait for ever in its `close`. So a thread copies the bytes alone from one
// pair of sockets to another.
struct RelayedLine {
  // Empty if there are too many, or the machine has no more to give.
  static std::optional<RelayedLine> Open();

  Handle commands;
  Handle hosts;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_LINE_RELAY_H_
