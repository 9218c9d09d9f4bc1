#include "planner/scripts/quoting.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"

namespace bailiff::scripts {

std::string LeaveBare(absl::string_view word) { return std::string(word); }

std::string QuoteAsNpm(absl::string_view word) {
  if (word.empty()) return "''";
  if (word.find_first_of("\t\n\r \"#$&'()*;<>?\\`|~") == word.npos) {
    return std::string(word);
  }
  const std::string quoted = SingleQuoted(word);
  return absl::StrReplaceAll(absl::StripPrefix(quoted, "''"),
                             {{R"(\''')", R"(\')"}});
}

std::string QuoteAsRunner(absl::string_view word) {
  const auto escaped = [&](absl::string_view special) {
    std::string result;
    for (size_t i = 0; i < word.size(); ++i) {
      // It spares a drive's colon, as in "C:\dir".
      const bool drive =
          word[i] == ':' && i > 0 && absl::ascii_isalpha(word[i - 1]) &&
          i + 1 < word.size() && absl::StrContains(special, word[i + 1]);
      if (absl::StrContains(special, word[i]) && !drive) result += '\\';
      result += word[i];
    }
    return result;
  };
  if (absl::StrContains(word, '\'')) {
    if (!absl::StrContains(word, '!'))
      return absl::StrCat("\"", escaped("\"\\$`"), "\"");
    return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('"'"')"}}),
                        "'");
  }
  if (word.empty() || word.find_first_of("\"\\ \t\n\v\f\r") != word.npos)
    return absl::StrCat("'", word, "'");
  return escaped("#!$&()*,:;<=>?@[]^`{|}~");
}

std::string QuoteAsPnpm(absl::string_view word) {
  if (word.empty()) return "''";
  if (std::ranges::all_of(word, [](char c) {
        return absl::ascii_isalnum(c) || absl::StrContains("_@%-+=:,./", c);
      })) {
    return std::string(word);
  }
  // Each run of single quotes goes into double quotes.
  std::string quoted = "'";
  bool in_run = false;
  for (const char c : word) {
    if (in_run != (c == '\'')) quoted += in_run ? "\"'" : "'\"";
    in_run = c == '\'';
    quoted += c;
  }
  quoted += in_run ? "\"" : "'";
  return std::string(absl::StripPrefix(quoted, "''"));
}

}  // namespace bailiff::scripts
