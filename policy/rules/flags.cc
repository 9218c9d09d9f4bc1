#include "policy/rules/flags.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace bailiff::matching {
namespace {

constexpr absl::string_view kValuesForOff[] = {"",   "0",   "f",   "false",
                                               "no", "off", "none"};

// `word` as far as the first of some characters.
absl::string_view Before(absl::string_view word, absl::string_view stops) {
  const auto stop = std::ranges::find_first_of(word, stops);
  return word.substr(0, stop - word.begin());
}

}  // namespace

bool MayBeFlag(absl::string_view word, absl::string_view flag) {
  if (!IsOption(word)) return false;
  const bool word_is_long = word[1] == '-';
  if (flag.size() == 2) {
    if (flag == "--") return word == flag;
    // Anywhere in a cluster, up to a character that only a value can hold.
    return !word_is_long &&
           absl::StrContains(Before(word.substr(1), "=/ \n"), flag[1]);
  }
  // Go's programs and npm take a long flag with one dash or with two.
  word.remove_prefix(word_is_long ? 2 : 1);
  flag.remove_prefix(flag[1] == '-' ? 2 : 1);
  if (absl::StartsWith(word, flag)) {
    word.remove_prefix(flag.size());
    return word.empty() || absl::StrContains("=:,", word[0]);
  }
  const absl::string_view abbreviation = Before(word, "=");
  return word_is_long && !abbreviation.empty() &&
         absl::StartsWith(flag, abbreviation);
}

bool IsPlainlyFlag(absl::string_view word, absl::string_view flag) {
  if (!absl::ConsumePrefix(&word, flag)) return false;
  if (word.empty()) return true;
  return absl::ConsumePrefix(&word, "=") &&
         std::ranges::none_of(kValuesForOff, [&](absl::string_view off) {
           return absl::EqualsIgnoreCase(word, off);
         });
}

}  // namespace bailiff::matching
