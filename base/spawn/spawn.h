#ifndef BAILIFF_BASE_SPAWN_SPAWN_H_
#define BAILIFF_BASE_SPAWN_SPAWN_H_

// Starts a program outside any sandbox, on Linux. The packages run on glibc
// 2.28, whose posix_spawn can neither change folder nor close descriptors.

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

struct SpawnRequest {
  // The first is the program's path.
  std::vector<std::string> argv;
  // Each is NAME=VALUE.
  std::vector<std::string> environment;
  // If empty, the host's.
  std::string folder;
  // They become the child's 0, 1, 2 and so on.
  std::vector<Handle::Native> descriptors;
  // Otherwise it stays in the host's session, and inherits what the host left
  // open.
  bool detached = true;
};

// The child has no signal blocked or ignored. The caller reaps it.
absl::StatusOr<pid_t> SpawnProcess(SpawnRequest request);

}  // namespace bailiff

#endif  // BAILIFF_BASE_SPAWN_SPAWN_H_
