#ifndef BAILIFF_BASE_WORDS_WORDS_H_
#define BAILIFF_BASE_WORDS_WORDS_H_

// Words of command lines. A `list` of them is one string, with a space between
// each two.

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace bailiff {

inline auto WordsOf(absl::string_view list) {
  return absl::StrSplit(list, ' ', absl::SkipEmpty());
}

inline bool HasWord(absl::string_view list, absl::string_view word) {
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

// Finds the one word that a prefix stands for, among those offered.
class Abbreviation {
 public:
  explicit Abbreviation(absl::string_view prefix) : prefix_(prefix) {}

  void Offer(absl::string_view list) {
    for (absl::string_view word : WordsOf(list)) {
      if (prefix_.empty() || !absl::StartsWith(word, prefix_)) continue;
      exact_ |= word == prefix_;
      match_ = word;
      ++matches_;
    }
  }

  // Empty if there is none, or several.
  absl::string_view word() const {
    if (exact_) return prefix_;
    return matches_ == 1 ? match_ : "";
  }

 private:
  absl::string_view prefix_;
  absl::string_view match_;
  int matches_ = 0;
  bool exact_ = false;
};

// In a shell's single quotes, needed or not.
inline std::string SingleQuoted(absl::string_view word) {
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

// "script-shell" for "scriptShell".
inline std::string FromCamelCase(absl::string_view word) {
  std::string result;
  for (const char c : word) {
    if (absl::ascii_isupper(c)) result += '-';
    result += absl::ascii_tolower(c);
  }
  return result;
}

}  // namespace bailiff

#endif  // BAILIFF_BASE_WORDS_WORDS_H_
