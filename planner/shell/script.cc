#include "planner/shell/script.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "planner/shell/parser.h"

namespace bailiff::shell {

Script::Script(absl::string_view text, Dialect dialect) : text_(text) {
  for (size_t at = text.find('\n'); at != absl::string_view::npos;
       at = text.find('\n', at + 1)) {
    line_starts_.push_back(at + 1);
  }
  Parser(*this, text, dialect, 0).ParseLines();
}

Position Script::Locate(absl::string_view source) const {
  const std::less<> before;
  const char* at = source.data();
  for (int hops = 0;
       before(at, text_.data()) || before(text_.data() + text_.size(), at);
       ++hops) {
    const auto next = copies_.upper_bound(at);
    if (next == copies_.begin() || hops > kMaxNesting) return {1, 1};
    at = std::prev(next)->second;
  }
  const size_t offset = at - text_.data();
  const size_t line =
      std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin();
  const size_t start = line == 0 ? 0 : line_starts_[line - 1];
  return {static_cast<int>(line + 1), static_cast<int>(offset - start + 1)};
}

}  // namespace bailiff::shell
