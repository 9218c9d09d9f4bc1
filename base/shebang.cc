#include "base/shebang.h"

#include <algorithm>

#include "absl/strings/strip.h"

namespace bailiff {
namespace {

// Not a carriage return: to the kernel that is part of the name.
constexpr absl::string_view kBlanks = " \t";

absl::string_view TrimBlanks(absl::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

}  // namespace

std::optional<Shebang> ParseShebang(absl::string_view head) {
  absl::string_view line = head.substr(0, kShebangBytes - 1);
  if (!absl::ConsumePrefix(&line, "#!")) return std::nullopt;
  line = TrimBlanks(
      line.substr(0, line.find_first_of(absl::string_view("\n\0", 2))));
  if (line.empty()) return std::nullopt;
  const size_t end = std::min(line.find_first_of(kBlanks), line.size());
  return Shebang{std::string(line.substr(0, end)),
                 std::string(TrimBlanks(line.substr(end)))};
}

}  // namespace bailiff
