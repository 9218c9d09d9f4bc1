#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILE_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

// A file that holds `LauncherImage()`, and can be executed. One that is stored
// in `folder` starts sooner, and all launchers share its pages. If there is
// none yet, this leaves one there and returns a copy in memory.
absl::StatusOr<Handle> OpenLauncherFile(const std::string& folder);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILE_H_
