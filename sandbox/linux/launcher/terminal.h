#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_TERMINAL_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_TERMINAL_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

struct Terminal {
  // In the sandbox's own /dev/pts, if it has one.
  static absl::StatusOr<Terminal> Open(uint16_t columns, uint16_t rows);

  Handle master;
  Handle peer;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_TERMINAL_H_
