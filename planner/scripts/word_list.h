#ifndef BAILIFF_PLANNER_SCRIPTS_WORD_LIST_H_
#define BAILIFF_PLANNER_SCRIPTS_WORD_LIST_H_

// Tables of names, written as one string with a space between each two.

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace bailiff::scripts {

inline auto WordsOf(absl::string_view list) {
  return absl::StrSplit(list, ' ', absl::SkipEmpty());
}

inline bool HasWord(absl::string_view list, absl::string_view word) {
  if (word.empty() || absl::StrContains(word, ' ')) return false;
  for (size_t at = list.find(word); at != list.npos;
       at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') &&
        (end == list.size() || list[end] == ' ')) {
      return true;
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

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_WORD_LIST_H_
