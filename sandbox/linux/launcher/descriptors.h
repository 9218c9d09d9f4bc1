#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_DESCRIPTORS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_DESCRIPTORS_H_

#include <sys/stat.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

// An O_PATH descriptor for `path`, with `root` standing for "/". A symlink on
// the way is an error, and one at the end is opened itself.
absl::StatusOr<Handle> OpenExactly(const Handle& root, absl::string_view path);

// An O_PATH descriptor, with symlinks followed.
absl::StatusOr<Handle> OpenPath(const std::string& path);

// A path that leads to it, for calls that take no descriptor.
std::string PathOf(const Handle& file);

// With the creation time and whether it is the root of a mount.
absl::StatusOr<struct statx> Inspect(const Handle& file);

// For the kernel's own small files, which take a value in one write.
absl::Status WriteSetting(const Handle& folder, const std::string& name,
                          absl::string_view value);

// For a new process, which must not hold what its parent does. Spares 0 to 2.
absl::Status CloseAllExcept(std::vector<int> kept);

// Becomes readable when a child has ended. Blocks SIGCHLD.
absl::StatusOr<Handle> WatchChildren();
void AcknowledgeChildren(const Handle& watch);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_DESCRIPTORS_H_
