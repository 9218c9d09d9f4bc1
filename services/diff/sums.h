#ifndef BAILIFF_SERVICES_DIFF_SUMS_H_
#define BAILIFF_SERVICES_DIFF_SUMS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/stage.pb.h"
#include "policy/files/file_access.h"
#include "services/diff/git_ignore.h"

namespace bailiff::diff {

struct Sums {
  // The `path` of the sum that counts a change, or "".
  absl::string_view Over(size_t change) const {
    return of[change] < 0 ? absl::string_view() : all[of[change]].path();
  }

  std::vector<v1::ChangeSum> all;
  // For each change, a position in `all` or -1.
  std::vector<int> of;
};

// Picks out of a list of changes those that only need counting.
class Summer {
 public:
  struct Change {
    // A real path.
    std::string path;
    v1::StagedChange::Kind kind = v1::StagedChange::CHANGED;
    bool folder = false;
    // It has to be seen by itself.
    bool stands_out = false;
  };

  explicit Summer(const FileAccess& files) : files_(files) {}

  Sums SumUp(const std::vector<Change>& changes);

 private:
  // The real path of the sum that it would belong to, or "".
  std::string GroupOf(const Change& change);
  GitIgnore* IgnoresAround(const std::string& path);

  const FileAccess& files_;
  // By folder and by work tree.
  std::map<std::string, GitIgnore*, std::less<>> around_;
  std::map<std::string, GitIgnore> ignores_;
};

}  // namespace bailiff::diff

#endif  // BAILIFF_SERVICES_DIFF_SUMS_H_
