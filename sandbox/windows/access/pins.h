#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_PINS_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_PINS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/spec.pb.h"

namespace bailiff::win32 {

// Fails if a pinned file has changed. While the handles are open, nobody can
// write to the files, or rename or delete them.
absl::StatusOr<std::vector<Handle>> HoldPins(
    const internal::CommandSpec& command);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_PINS_H_
