// npm-run-all, run-s and run-p.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/words/words.h"
#include "planner/scripts/tools/tools.h"
#include "policy/glob/glob.h"

namespace bailiff::scripts {
namespace {

// Splits a task's arguments at blanks, and takes quotes off. Empty if the text
// has a variable or an operator, which the tool would treat in its own way.
std::optional<std::vector<std::string>> SplitTask(absl::string_view text) {
  std::vector<std::string> words;
  char quote = 0;
  bool in_word = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : 0;
      continue;
    }
    if (quote != '\'' && c == '\\' && i + 1 < text.size() &&
        (quote == 0 || absl::StrContains("\"\\$", text[i + 1]))) {
      c = text[++i];
    } else if ((quote != '\'' && c == '$') ||
               (quote == 0 && absl::StrContains("|&;()<>#", c))) {
      return std::nullopt;
    }
    words.back() += c;
  }
  return words;
}

class RunAll {
 public:
  explicit RunAll(Draft& draft) : draft_(draft) {}

  void Expand(Arguments arguments) {
    std::vector<Argument> patterns;
    Arguments rest;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Argument& word = arguments[i];
      if (word.text == "--") {
        rest = arguments.subspan(i + 1);
        break;
      }
      if (word.dynamic) draft_.Defer("an argument");
      if (word.dynamic && !IsBarePattern(word)) continue;
      if (!absl::StartsWith(word.text, "-")) {
        patterns.push_back(word);
      } else if (TakesValue(word.text)) {
        ++i;
      }
    }
    const std::optional<std::string> directory = draft_.Directory();
    if (!directory || patterns.empty()) return;
    package_ = draft_.RequirePackage(*directory);
    if (package_ == nullptr) return;
    names_ = package_->manifest.ScriptNames();
    for (const Argument& pattern : patterns) {
      if (const auto task = FillPlaceholders(draft_, pattern.text, rest))
        AddTask(*task);
    }
  }

 private:
  bool TakesValue(absl::string_view flag) {
    if (flag == "--npm-path") draft_.RefuseSetting("npm-path", "a flag");
    // Settings are handed on to each call of npm.
    if (absl::StrContains(flag, '=')) {
      settings_.push_back({flag});
      return false;
    }
    return HasWord("--max-parallel --npm-path", flag) ||
           absl::StrContains(flag, ':');
  }

  void AddTask(absl::string_view task) {
    task = absl::StripAsciiWhitespace(task);
    const absl::string_view pattern = task.substr(0, task.find(' '));
    const absl::string_view arguments = task.substr(pattern.size());
    if (pattern.find_first_of("*?[{(\\") == pattern.npos) return AddCall(task);
    const auto globs = ChoicesOfForeign(pattern);
    if (!globs) {
      return draft_.Unreadable(
          absl::StrCat("the pattern ", pattern, " is not supported"));
    }
    if (!draft_.Spend(names_.size() * globs->size() * (64 + pattern.size())))
      return;
    for (absl::string_view name : names_) {
      if (std::ranges::any_of(*globs, [&](const std::string& glob) {
            // "a:**" needs something after the colon.
            return MatchesParts(glob, name, ':') &&
                   glob != absl::StrCat(name, ":**");
          })) {
        AddCall(absl::StrCat(name, arguments));
      }
    }
  }

  void AddCall(absl::string_view task) {
    if (!draft_.Spend(task.size() + 64 * settings_.size())) return;
    const std::optional<std::vector<std::string>> words = SplitTask(task);
    if (!words) {
      return draft_.Unreadable(
          absl::StrCat("the task ", task, " is not plain words"));
    }
    // The tool calls back whichever package manager started it.
    const absl::string_view manager = draft_.Inherited("manager");
    std::vector<Argument> call = {{manager.empty() ? "npm" : manager}, {"run"}};
    if (manager != "yarn")
      call.insert(call.end(), settings_.begin(), settings_.end());
    for (const std::string& word : *words) call.push_back({word});
    draft_.AddWords(call);
  }

  Draft& draft_;
  const Package* package_ = nullptr;
  std::vector<absl::string_view> names_;
  std::vector<Argument> settings_;
};

}  // namespace

void ExpandRunAll(Draft& draft, Arguments arguments) {
  RunAll(draft).Expand(arguments);
}

}  // namespace bailiff::scripts
