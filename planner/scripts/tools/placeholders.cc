#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "planner/scripts/tools/tools.h"

namespace bailiff::scripts {
namespace {

std::string JoinArguments(Arguments arguments, Quoter quote) {
  return absl::StrJoin(arguments, " ",
                       [&](std::string* out, const Argument& word) {
                         *out += quote(word.text);
                       });
}

// The value of what stands between the braces, if that is a known placeholder.
std::optional<std::string> PlaceholderValue(absl::string_view inside,
                                            Arguments arguments) {
  if (inside == "@") return JoinArguments(arguments, QuoteAsRunner);
  if (inside == "*") return QuoteAsRunner(JoinArguments(arguments, LeaveBare));
  const absl::string_view digits = inside.substr(0, inside.find(":-"));
  size_t position = 0;
  if (!absl::SimpleAtoi(digits, &position)) return std::nullopt;
  if (position >= 1 && position <= arguments.size()) {
    return QuoteAsRunner(arguments[position - 1].text);
  }
  return digits == inside ? ""
                          : QuoteAsRunner(inside.substr(digits.size() + 2));
}

}  // namespace

std::optional<std::string> FillPlaceholders(Draft& draft,
                                            absl::string_view text,
                                            Arguments arguments) {
  std::string result;
  for (size_t open = text.find('{'); open != text.npos; open = text.find('{')) {
    absl::StrAppend(&result, text.substr(0, open));
    text.remove_prefix(open + 1);
    if (text.empty() || !absl::StrContains("0123456789@*%", text[0])) {
      result += '{';
      continue;
    }
    if (std::ranges::any_of(arguments, &Argument::dynamic)) {
      draft.Defer("an argument");
      return std::nullopt;
    }
    const size_t close = text.find('}');
    const std::optional<std::string> value =
        close == text.npos ? std::nullopt
                           : PlaceholderValue(text.substr(0, close), arguments);
    if (!value) {
      draft.Unreadable(absl::StrCat("the placeholder {",
                                    text.substr(0, std::min(close, size_t{40})),
                                    "} is not supported"));
      return std::nullopt;
    }
    if (!draft.Spend(value->size() + arguments.size())) return std::nullopt;
    result += *value;
    text.remove_prefix(close + 1);
  }
  return absl::StrCat(result, text);
}

}  // namespace bailiff::scripts
