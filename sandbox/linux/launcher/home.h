#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_HOME_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_HOME_H_

#include "absl/status/status.h"
#include "base/handle.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// The grant that stands in for the private home, or null.
const internal::Grant* FindHomeGrant(const internal::SandboxSpec& spec);

// Whether the home is Bailiff's to write in: private or persistent, and not the
// user's real one.
bool OwnsHome(const internal::SandboxSpec& spec);

// Writes the spec's home files. It follows no symlink, since a persistent home
// holds whatever earlier commands left.
absl::Status SeedHome(const internal::SandboxSpec& spec, const Handle& home);

// Opens `path` beneath `root` as `OpenExactly` does, making missing folders.
absl::StatusOr<Handle> MakeFolders(const Handle& root, absl::string_view path);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_HOME_H_
