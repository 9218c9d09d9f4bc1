#ifndef BAILIFF_POLICY_FILES_TOOLCHAINS_H_
#define BAILIFF_POLICY_FILES_TOOLCHAINS_H_

#include <string>
#include <vector>

#include "base/host.h"
#include "policy/files/wish.h"

namespace bailiff {

// What makes the programs on the host's PATH work.
struct Toolchains {
  std::vector<Wish> wishes;
  Variables variables;
  // Files within the wishes that may hold credentials. Real paths.
  std::vector<std::string> credentials;
};

// `home` is a real path. Nothing in `untrusted` counts as a toolchain. With
// `downloads`, the packages that cargo and go have already fetched are read
// too, which suits commands that cannot fetch their own.
Toolchains FindToolchains(const Host& host, const std::string& home,
                          const std::vector<std::string>& untrusted,
                          bool downloads);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_TOOLCHAINS_H_
