#include "planner/walk/builtin_options.h"

#include "absl/strings/match.h"

namespace bailiff::planner {

BuiltinOptions::BuiltinOptions(std::span<const shell::Value> arguments,
                               absl::string_view with_value, bool plus) {
  size_t next = 0;
  while (next < arguments.size()) {
    const shell::Value& word = arguments[next];
    const bool off = plus && absl::StartsWith(word.Start(), "+");
    if (!word.MayBeOption() && !off) break;
    if (word.dynamic) {
      uncertain = true;
      break;
    }
    if (word.text.size() == 1) break;
    ++next;
    if (word.text == "--") break;
    for (size_t i = 1; i < word.text.size(); ++i) {
      const char letter = word.text[i];
      (off ? plus_letters : letters) += letter;
      if (!absl::StrContains(with_value, letter)) continue;
      if (i + 1 < word.text.size()) {
        values.emplace_back(letter, shell::Value{word.text.substr(i + 1)});
      } else if (next < arguments.size()) {
        uncertain |= arguments[next].splits;
        values.emplace_back(letter, arguments[next++]);
      }
      break;
    }
  }
  operands = arguments.subspan(next);
}

}  // namespace bailiff::planner
