#include "planner/shell/arithmetic.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace bailiff::shell {
namespace {

// Stands for an expansion in the flattened text, which holds no NUL of its own.
constexpr char kExpansionMark = '\0';

bool IsOperandCharacter(char c) {
  return IsNameCharacter(c) || c == kExpansionMark;
}

bool BeginsWithAssignment(absl::string_view text) {
  if (absl::StartsWith(text, "=")) return !absl::StartsWith(text, "==");
  return std::ranges::any_of(
      std::initializer_list<absl::string_view>{
          "++", "--",
          "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="},
      [&](absl::string_view sign) { return absl::StartsWith(text, sign); });
}

// Without the quotes that the evaluation drops.
std::string Flatten(const Word& expression) {
  std::string text;
  for (const Part& part : expression.parts) {
    if (part.kind != Part::Kind::kText) {
      text += kExpansionMark;
      continue;
    }
    for (const char c : part.text) {
      if (c != '"') text += c;
    }
  }
  return text;
}

}  // namespace

ArithmeticUse ScanArithmetic(const Word& expression) {
  const std::string flat = Flatten(expression);
  const absl::string_view text = flat;
  ArithmeticUse use;
  use.quoted_expansion = text.find_first_of("$`") != absl::string_view::npos;
  use.has_subscript = absl::StrContains(text, '[');
  // The names whose subscripts are open.
  std::vector<absl::string_view> arrays;
  absl::string_view name;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    if (text[at] == '[') arrays.push_back(name);
    name = {};
    if (text[at] == ']' && !arrays.empty()) {
      name = arrays.back();
      arrays.pop_back();
    }
    if (IsOperandCharacter(text[at++])) {
      // In 16#ff and 0x1f the letters are digits.
      const bool number = absl::ascii_isdigit(text[start]);
      while (at < text.size() &&
             (IsOperandCharacter(text[at]) || (number && text[at] == '#'))) {
        ++at;
      }
      const absl::string_view operand = text.substr(start, at - start);
      if (IsName(operand)) {
        name = operand;
        use.read.emplace_back(name);
      } else if (!number || absl::StrContains(operand, kExpansionMark)) {
        // An expansion may bring a sign, which would end the number.
        const size_t from = number ? operand.find(kExpansionMark) : 0;
        use.computed_name |=
            std::ranges::any_of(operand.substr(from), IsNameStart);
      }
    }
    if (name.empty()) continue;
    const absl::string_view before =
        absl::StripTrailingAsciiWhitespace(text.substr(0, start));
    if (BeginsWithAssignment(
            absl::StripLeadingAsciiWhitespace(text.substr(at))) ||
        absl::EndsWith(before, "++") || absl::EndsWith(before, "--")) {
      use.assigned.emplace_back(name);
    }
  }
  return use;
}

}  // namespace bailiff::shell
