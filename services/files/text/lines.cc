#include "services/files/text/lines.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace bailiff::file_ops {

absl::Status TooLargeToEdit() {
  return absl::ResourceExhaustedError(
      "the edit would make it larger than 64 MiB");
}

absl::string_view TakeLine(absl::string_view& text) {
  const absl::string_view line =
      text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

absl::string_view WithoutLineEnd(absl::string_view line) {
  if (absl::ConsumeSuffix(&line, "\n")) absl::ConsumeSuffix(&line, "\r");
  return line;
}

std::string WithLineFeeds(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}});
}

// By Knuth, Morris and Pratt, since `find` takes quadratic time on repetitive
// text.
std::vector<uint32_t> FindAll(absl::string_view text, absl::string_view needle,
                              bool overlapping) {
  std::vector<uint32_t> fallback(needle.size() + 1);
  const auto advance = [&](size_t matched, char next) {
    while (matched > 0 && needle[matched] != next) matched = fallback[matched];
    return matched + (needle[matched] == next ? 1 : 0);
  };
  for (size_t i = 1; i < needle.size(); ++i) {
    fallback[i + 1] = advance(fallback[i], needle[i]);
  }
  std::vector<uint32_t> starts;
  for (size_t i = 0, matched = 0; i < text.size(); ++i) {
    matched = advance(matched, text[i]);
    if (matched < needle.size()) continue;
    starts.push_back(i + 1 - matched);
    matched = overlapping ? fallback[matched] : 0;
  }
  return starts;
}

}  // namespace bailiff::file_ops
