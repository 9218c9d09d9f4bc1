#include "planner/shell/syntax.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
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

bool IsListed(absl::string_view word, absl::string_view list) {
  if (word.empty() || word.size() > list.size()) return false;
  // The standard view's search is inlined, and the planner spends much in it.
  const std::string_view starts(list.data(), list.size() - word.size() + 1);
  for (size_t at = starts.find(word[0]); at != std::string_view::npos;
       at = starts.find(word[0], at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') &&
        (end == list.size() || list[end] == ' ') &&
        list.substr(at, word.size()) == word) {
      return !absl::StrContains(word, ' ');
    }
  }
  return false;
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
