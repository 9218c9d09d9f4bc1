#include "policy/rules/example.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "policy/glob/glob.h"
#include "policy/rules/explain.h"

namespace bailiff::matching {

absl::StatusOr<std::vector<std::string>> SplitExample(absl::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (quote == 0 && absl::StrContains("|&;<>", c)) {
      return absl::InvalidArgumentError(
          absl::StrCat("must be one command; quote its ", text.substr(at, 1)));
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (c == '\\' && quote != '\'' && at + 1 < text.size() &&
               (quote == 0 || absl::StrContains("\"\\$`", text[at + 1]))) {
      words.back() += text[++at];
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return absl::InvalidArgumentError("has an unclosed quote");
  if (words.empty()) return absl::InvalidArgumentError("names no program");
  return words;
}

absl::Status ExampleChecker::Check(absl::string_view example,
                                   bool must_match) const {
  const auto fail = [&](absl::string_view why) {
    return absl::InvalidArgumentError(
        absl::StrCat("the example \"", Shown(example), "\" ", why));
  };
  const absl::StatusOr<std::vector<std::string>> words = SplitExample(example);
  if (!words.ok()) return fail(words.status().message());
  const std::string& program = words->front();
  std::vector<Argument> arguments;
  for (size_t i = 1; i < words->size(); ++i) arguments.push_back({(*words)[i]});
  const std::string path = absl::StrContains(program, '/')
                               ? CleanPath(JoinPath(kExampleWorkspace, program))
                               : "";
  const Invocation invocation = {
      .name = BaseName(program),
      .writable = absl::StrContains(program, '/') && !IsAbsolute(program),
      .arguments = arguments,
      .real_path = path,
      .workspace = kExampleWorkspace};

  const bool named =
      std::ranges::any_of(rule_.program(), [&](const std::string& pattern) {
        return GlobMatches(pattern, invocation.name);
      });
  const Outcome outcome = matcher_.Match(invocation);
  if ((named && outcome.fit == Fit::kYes) == must_match)
    return absl::OkStatus();
  if (!must_match) return fail("is under rejects, but the rule matches it");
  return fail(absl::StrCat("is under matches, but the rule ",
                           named ? DescribeObstacle(rule_, outcome)
                                 : absl::StrCat("does not name the program ",
                                                Shown(invocation.name))));
}

}  // namespace bailiff::matching
