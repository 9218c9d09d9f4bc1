#include "policy/programs/env_shebang.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace bailiff {
namespace {

// Splits as `env -S` does. Gives nothing for escapes and variables.
std::vector<std::string> SplitAsEnv(absl::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (const char c : text) {
    if (c == '\\' || (c == '$' && quote != '\'')) return {};
    if (quote == '\0' && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!in_word && c == '#') break;
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == '\0' && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == quote) {
      quote = '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != '\0') return {};
  return words;
}

}  // namespace

std::vector<std::string> EnvShebangCommand(absl::string_view argument) {
  std::vector<std::string> words;
  if (absl::ConsumePrefix(&argument, "-S") ||
      absl::ConsumePrefix(&argument, "--split-string=")) {
    words = SplitAsEnv(argument);
  } else if (!argument.empty()) {
    words.emplace_back(argument);
  }
  auto word = words.begin();
  while (words.end() - word >= 2 && *word == "-u") word += 2;
  // Other options, like a new PATH, change where the program is looked for.
  if (word != words.end() && absl::StartsWith(*word, "-")) return {};
  for (; word != words.end() && absl::StrContains(*word, '='); ++word) {
    if (absl::StartsWith(*word, "PATH=")) return {};
  }
  if (word != words.end() && absl::StartsWith(*word, "-")) return {};
  words.erase(words.begin(), word);
  return words;
}

}  // namespace bailiff
