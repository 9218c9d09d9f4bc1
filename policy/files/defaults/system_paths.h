#ifndef BAILIFF_POLICY_FILES_DEFAULTS_SYSTEM_PATHS_H_
#define BAILIFF_POLICY_FILES_DEFAULTS_SYSTEM_PATHS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/files/path_grant.h"
#include "policy/files/wish.h"

namespace bailiff {

// What every command may read of the host's system.
std::vector<Wish> SystemWishes();

// What commands read of the host even when an image is the root.
std::vector<Wish> MachineWishes();

// Grants that make the unpacked image at this real path the root. They leave
// room for `others` and for the home, since nothing can be made in an image.
absl::StatusOr<std::vector<PathGrant>> ImageGrants(
    const std::string& image, const std::vector<PathGrant>& others,
    const std::string& home);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_DEFAULTS_SYSTEM_PATHS_H_
