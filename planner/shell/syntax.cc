#include "planner/shell/syntax.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace bailiff::shell {

bool IsNameStart(char c) { return absl::ascii_isalpha(c) || c == '_'; }

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool IsName(absl::string_view text) {
  return !text.empty() && IsNameStart(text[0]) &&
         std::ranges::all_of(text, IsNameCharacter);
}

bool IsDigits(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

bool IsBare(const Word& word, absl::string_view text) {
  for (const Part& part : word.parts) {
    if (part.kind != Part::Kind::kText || part.quoted ||
        !absl::ConsumePrefix(&text, part.text)) {
      return false;
    }
  }
  return text.empty();
}

}  // namespace bailiff::shell
