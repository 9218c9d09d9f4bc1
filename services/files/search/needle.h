#ifndef BAILIFF_SERVICES_FILES_SEARCH_NEEDLE_H_
#define BAILIFF_SERVICES_FILES_SEARCH_NEEDLE_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::file_ops {

// Finds a short string by looking for its two rarest bytes, 32 places at a
// time.
class Needle {
 public:
  static constexpr size_t kLongest = 64;

  // `text` is not empty, and is cut to `kLongest`. With `any_case`, ASCII
  // letters match in either case.
  Needle(absl::string_view text, bool any_case);

  // The first place at or after `from`, or npos.
  size_t Find(absl::string_view haystack, size_t from) const;

 private:
  bool IsAt(absl::string_view haystack, size_t at) const;

  std::string text_;
  bool any_case_;
  size_t rare_[2] = {0, 0};
};

size_t CountLineFeeds(absl::string_view text);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_NEEDLE_H_
