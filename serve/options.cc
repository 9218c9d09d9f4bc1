#include "serve/options.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"

namespace bailiff::serve {

std::string DefaultOwner(const Policy& policy, const std::string& source,
                         const std::string& workspace) {
  constexpr size_t kDigits = 16;
  std::vector<std::string> parts = policy.source_files();
  if (parts.empty()) parts.push_back(source);
  parts.push_back(RealPath(PathFromUser(workspace).value_or("")).value_or(""));
  return "serve-" +
         Sha256(absl::StrJoin(parts, std::string(1, '\0'))).substr(0, kDigits);
}

}  // namespace bailiff::serve
