#include "runner/redact/colours.h"

#include "absl/strings/match.h"

namespace bailiff {

size_t ColoursLength(absl::string_view text) {
  size_t length = 0;
  while (absl::StartsWith(text.substr(length), "\x1b[")) {
    const size_t end = text.find_first_not_of(kColourCodes, length + 2);
    if (end == absl::string_view::npos) return text.size();
    if (!absl::StrContains(kColourEnds, text[end])) return length;
    length = end + 1;
  }
  return text.substr(length) == "\x1b" ? text.size() : length;
}

std::string WithoutColours(absl::string_view text) {
  std::string plain;
  while (!text.empty()) {
    text.remove_prefix(ColoursLength(text));
    const absl::string_view piece = text.substr(0, text.find('\x1b', 1));
    plain.append(piece.data(), piece.size());
    text.remove_prefix(piece.size());
  }
  return plain;
}

}  // namespace bailiff
