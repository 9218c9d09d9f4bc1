#ifndef BAILIFF_SERVICES_FILES_SEARCH_CONTEXT_H_
#define BAILIFF_SERVICES_FILES_SEARCH_CONTEXT_H_

#include <cstddef>
#include <deque>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/search.pb.h"

namespace bailiff::file_ops {

// Sets a match's text to the line, or to the part of it around `at`.
void SetExcerpt(absl::string_view line, size_t at, v1::SearchMatch& match);

// Gives the matches of one file the lines around them. It is told every line in
// order, and holds a match back until the lines after it are known.
class Context {
 public:
  // Returns whether to go on, as the methods do.
  using Found = absl::FunctionRef<bool(v1::SearchMatch)>;

  Context(size_t lines, Found found) : lines_(lines), found_(found) {}

  bool AddMatch(v1::SearchMatch match);
  // Whole lines that do not match.
  void AddOthers(absl::string_view text);
  bool Flush();

 private:
  const size_t lines_;
  const Found found_;
  std::optional<v1::SearchMatch> held_;
  // The last lines that no match has.
  std::deque<std::string> recent_;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_CONTEXT_H_
