#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "planner/scripts/tools/tools.h"

namespace bailiff::scripts {
namespace {

// cross-env takes any word for an assignment that has "NAME=" anywhere in it.
std::optional<std::string> AsCrossEnvAssignment(absl::string_view word) {
  size_t start = 0;
  for (size_t i = 0; i < word.size(); ++i) {
    if (word[i] == '=' && i > start) {
      absl::string_view value = word.substr(i + 1);
      if (!value.empty() && absl::StrContains("'\"", value[0]) &&
          value.rfind(value[0]) > 0) {
        value = value.substr(1, value.rfind(value[0]) - 1);
      }
      return absl::StrCat(word.substr(start, i + 1 - start), value);
    }
    if (!absl::ascii_isalnum(word[i]) && word[i] != '_') start = i + 1;
  }
  return std::nullopt;
}

// It takes single quotes and some backslashes out of the command's words.
std::string AsCrossEnvWord(absl::string_view word) {
  std::string result;
  for (size_t i = 0; i < word.size(); ++i) {
    if (word[i] == '\\' && i + 1 < word.size() &&
        absl::StrContains("\\'$\"", word[i + 1])) {
      result += word[++i];
    } else if (word[i] != '\'') {
      result += word[i];
    }
  }
  return result;
}

void AddCrossEnv(Draft& draft, Arguments arguments, bool shell) {
  std::vector<std::string> assignments;
  for (; !arguments.empty(); arguments = arguments.subspan(1)) {
    if (arguments[0].text.empty()) continue;
    std::optional<std::string> assignment =
        AsCrossEnvAssignment(arguments[0].text);
    if (!assignment) break;
    if (arguments[0].dynamic) draft.Defer("a variable");
    assignments.push_back(*std::move(assignment));
  }
  std::vector<std::string> texts;
  texts.reserve(arguments.size());  // The words point into it.
  std::vector<Argument> words;
  for (const Argument& word : arguments) {
    texts.push_back(word.dynamic ? std::string(word.text)
                                 : AsCrossEnvWord(word.text));
    if (!texts.back().empty()) words.push_back({texts.back(), word.dynamic});
  }
  if (words.empty()) return;
  // There it writes variables' values into the command.
  if (draft.scope().platform().has_cmd &&
      std::ranges::any_of(texts, [](const std::string& text) {
        return absl::StrContains(text, '$');
      })) {
    draft.Defer("the command");
  }
  if (shell) {
    draft.AddText(draft.JoinAsText(words).value_or(""), std::move(assignments));
  } else {
    draft.AddWords(words, std::move(assignments));
  }
}

}  // namespace

void ExpandCrossEnv(Draft& draft, Arguments arguments) {
  AddCrossEnv(draft, arguments, /*shell=*/false);
}

void ExpandCrossEnvShell(Draft& draft, Arguments arguments) {
  AddCrossEnv(draft, arguments, /*shell=*/true);
}

}  // namespace bailiff::scripts
