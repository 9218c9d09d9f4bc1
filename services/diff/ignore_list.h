#ifndef BAILIFF_SERVICES_DIFF_IGNORE_LIST_H_
#define BAILIFF_SERVICES_DIFF_IGNORE_LIST_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/glob/glob.h"

namespace bailiff::diff {

// The patterns of git's ignore files for one folder.
class IgnoreList {
 public:
  // The content of a file. Its patterns outrank those that came before.
  void Add(absl::string_view text);

  size_t size() const { return patterns_.size(); }

  // For a path from that folder. Nothing if no pattern speaks of it.
  std::optional<bool> Ignores(absl::string_view path, bool folder,
                              LetterCase letters = LetterCase::kExact) const;

 private:
  struct Pattern {
    std::string glob;
    bool negated = false;
    bool only_folders = false;
    // Otherwise it is for the last name.
    bool whole_path = false;
    // How many bytes at each end stand for themselves. Most paths fail there.
    size_t plain_start = 0;
    size_t plain_end = 0;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace bailiff::diff

#endif  // BAILIFF_SERVICES_DIFF_IGNORE_LIST_H_
