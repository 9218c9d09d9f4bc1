#ifndef BAILIFF_SERVICES_FILES_SEARCH_MATCHER_H_
#define BAILIFF_SERVICES_FILES_SEARCH_MATCHER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/search.pb.h"
#include "re2/re2.h"
#include "services/files/search/needle.h"

namespace bailiff::file_ops {

// A search's pattern. Threads that share one wait for each other inside RE2.
class Matcher {
 public:
  // Gets a line without its end, and where in it the first match starts.
  // Returns whether to go on.
  using Found = absl::FunctionRef<bool(absl::string_view line, size_t at)>;

  static absl::StatusOr<Matcher> Create(const v1::StartSearchRequest& request);

  std::optional<size_t> FindInLine(absl::string_view line) const;

  // The same as FindInLine on each line, but it looks only at lines that can
  // match. Returns false if `found` did.
  bool FindInLines(absl::string_view text, Found found) const;

 private:
  Matcher() = default;

  std::unique_ptr<RE2> regex_;
  // Each match holds one of these. Empty if no such strings are known.
  std::vector<Needle> needles_;
  // The one needle is the whole pattern.
  bool needle_decides_ = false;
  // A needle has a "k" or an "s", which a non-ASCII character also folds to.
  bool has_unicode_twins_ = false;
  // The pattern would mean something else across several lines.
  bool line_by_line_ = false;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_MATCHER_H_
