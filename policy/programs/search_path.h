#ifndef BAILIFF_POLICY_PROGRAMS_SEARCH_PATH_H_
#define BAILIFF_POLICY_PROGRAMS_SEARCH_PATH_H_

#include <cstddef>
#include <string>
#include <vector>

#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/policy.h"

namespace bailiff {

// The commands' PATH.
struct SearchPath {
  // `files` is what every run can reach, and `widest` what any can.
  static SearchPath Create(const Policy& policy, const Host& host,
                           const FileAccess& files, const FileAccess& widest);

  // Absolute, and never none: an empty PATH means the working directory.
  std::vector<std::string> folders;
  // How many of the first folders only the host can change.
  size_t stable = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_SEARCH_PATH_H_
