#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MOUNTS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MOUNTS_H_

// Mounts are made and placed through descriptors, so that the file that was
// checked is the file that is used.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

// A mount of `source` and everything beneath it, not yet placed anywhere.
// `restrictions` are MOUNT_ATTR_ flags.
absl::StatusOr<Handle> CloneMount(const Handle& source, uint64_t restrictions);

// On `target` itself, or on its entry `name`, which is not followed if a
// symlink.
absl::Status PlaceMount(const Handle& mount, const Handle& target,
                        const std::string& name = "");

// Both steps.
absl::Status Bind(const Handle& source, const Handle& target,
                  uint64_t restrictions);

// A mount, not yet placed, that shows `lower` and keeps changes in `upper`.
// Those to a `cache` need not reach the disk, and others may share its `upper`.
absl::StatusOr<Handle> MakeOverlay(const Handle& lower, const Handle& upper,
                                   const Handle& work, bool cache);

// Of this mount alone.
absl::Status MakeReadOnly(const Handle& mount);

// A `size` of 0 leaves the kernel's own limit, half of the memory.
absl::Status MountTmpfs(const char* path, const char* mode, uint64_t size);

// Makes `new_root` the root and the working directory. The old one goes to
// `old_root`, a path from the new.
absl::Status PivotRoot(const char* new_root, const char* old_root);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MOUNTS_H_
