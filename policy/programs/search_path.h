#ifndef BAILIFF_POLICY_PROGRAMS_SEARCH_PATH_H_
#define BAILIFF_POLICY_PROGRAMS_SEARCH_PATH_H_

#include <string>
#include <vector>

#include "bailiff/policy.h"
#include "base/host.h"
#include "policy/files/file_access.h"

namespace bailiff {

// The commands' PATH.
struct SearchPath {
  static SearchPath Create(const Policy& policy, const Host& host,
                           const FileAccess& files);

  // Absolute, and never none: an empty PATH means the working directory.
  std::vector<std::string> folders;
  // For each folder, whether only the host can change it.
  std::vector<bool> stable;
  // On Windows, the commands' PATHEXT.
  std::vector<std::string> extensions;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_SEARCH_PATH_H_
