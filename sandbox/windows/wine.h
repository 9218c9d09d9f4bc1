#ifndef BAILIFF_SANDBOX_WINDOWS_WINE_H_
#define BAILIFF_SANDBOX_WINDOWS_WINE_H_

// No level or guarantee depends on this: the probe alone decides.

#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff::win32 {

// Windows connects a new process's streams to its pseudoconsole, and Wine 8
// does not. These three lead to the console of whichever process uses them.
absl::StatusOr<std::vector<Handle>> WineConsoleStreams();

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_WINE_H_
