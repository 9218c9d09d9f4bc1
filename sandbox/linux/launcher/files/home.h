#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_HOME_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_HOME_H_

// Folders that are Bailiff's own, where earlier commands may have left
// anything. No symlink is followed there.

#include <sys/types.h>

#include <string>

#include "absl/status/status.h"
#include "base/handle.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// The grant of this very path, or null.
const internal::Grant* FindGrant(const internal::SandboxSpec& spec,
                                 absl::string_view path);

// Whether it is a folder of Bailiff's that stands in for one of the host's.
bool IsPrivate(const internal::Grant& grant);

// Whether the home is private, and not the user's real one.
bool OwnsHome(const internal::SandboxSpec& spec);

bool IsSealed(const internal::SandboxSpec& spec, absl::string_view name);

// Writes it beneath `folder`, and returns it open for appending.
absl::StatusOr<Handle> WriteSeed(const Handle& folder,
                                 const internal::SeedFile& seed);

// Writes the seeds that lie in the home. Without `mounts` to seal anything, it
// also moves aside what commands have left under sealed names.
absl::Status SeedHome(const internal::SandboxSpec& spec, const Handle& home,
                      bool mounts);

// Makes an entry of this type unless there is one. Any other is moved aside.
absl::Status MakeEntry(const Handle& folder, const std::string& name,
                       mode_t type, const std::string& link_text = "");

// Opens `path` beneath `root` as `OpenExactly` does, making its folders.
absl::StatusOr<Handle> MakeFolders(const Handle& root, absl::string_view path);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_HOME_H_
