// What follows a dollar sign or a backquote.

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "planner/shell/parser.h"

namespace bailiff::shell {
namespace {

bool IsSpecialParameter(char c) {
  return c != '\0' && absl::StrContains("@*#?-$!", c);
}

bool ParenthesesBalance(absl::string_view text) {
  int open = 0;
  for (const char c : text) {
    if (c == '(') ++open;
    if (c == ')' && --open < 0) return false;
  }
  return open == 0;
}

}  // namespace

absl::string_view Parser::KeepCopy(std::string text, const char* origin) {
  const absl::string_view kept = script_.texts_.Keep(std::move(text));
  script_.copies_.emplace(kept.data(), origin);
  return kept;
}

void Parser::ParseDollar(Word& word, Quoting quoting) {
  const char* opened = in_.at();
  const absl::string_view dollar = in_.Take(1);
  const bool quoted = quoting != Quoting::kNone;
  const char next = in_.Peek();
  if (in_.Accept('{')) return ParseBraces(word, quoting, opened);
  const bool brackets = bash() && in_.Accept('[');
  if (brackets || in_.Accept("((")) {
    const Nesting nesting(*this);
    Word expression = brackets ? ParseArithmetic(']', opened)
                               : ParseDoubleParentheses(opened);
    word.parts.push_back(
        {.kind = Part::Kind::kArithmetic,
         .quoted = quoted,
         .text = in_.Since(opened),
         .expression = &script_.words_.emplace_front(std::move(expression))});
  } else if (in_.Accept('(')) {
    ParseSubstitution(word, Part::Kind::kCommand, quoted, opened);
  } else if (IsNameCharacter(next) || IsSpecialParameter(next)) {
    word.parts.push_back(
        {.kind = Part::Kind::kParameter,
         .quoted = quoted,
         .text = IsNameStart(next) ? ParseName() : in_.Take(1)});
    // Bash's first pass sees `$(` or `${` in these.
    if (next == '$' && quoted && bash() &&
        (in_.Peek() == '(' || in_.Peek() == '{')) {
      Fail("shells differ on what follows this `$$`", opened);
    }
  } else if (next == '\'' && !quoted) {
    ParseAnsiQuotes(word, quoting);
  } else if (next == '"' && !quoted && bash()) {
    ParseQuotedText(word, Quoting::kDouble);
  } else if (quoting == Quoting::kNested && (next == '"' || next == '\\')) {
    Fail("bash may join this `$` to what follows the quoting", opened);
  } else {
    AddText(word, dollar, quoted);
  }
}

absl::string_view Parser::ParseParameterName() {
  const char first = in_.Peek();
  if (IsSpecialParameter(first)) return in_.Take(1);
  if (!absl::ascii_isdigit(first)) return ParseName();
  return in_.Take(in_.Rest().find_first_not_of("0123456789"));
}

// After the `${`.
void Parser::ParseBraces(Word& word, Quoting quoting, const char* opened) {
  const Nesting nesting(*this);
  Parameter parameter;
  const char second = in_.PeekSecond();
  const bool named = IsNameCharacter(second) || second == '@' || second == '*';
  if (named && in_.Accept('#')) {
    parameter.operation = Parameter::Operation::kLength;
  } else if (bash() && (named || second == '#') && in_.Accept('!')) {
    parameter.indirect = true;
  }
  const absl::string_view name = ParseParameterName();
  if (name.empty()) return Fail("this names no parameter", opened);
  if (bash() && IsName(name) && in_.Accept('[')) {
    parameter.all = in_.Accept("@]") || in_.Accept("*]");
    if (!parameter.all) parameter.subscript = ParseArithmetic(']', opened);
  }
  if (parameter.indirect &&
      (parameter.all ? in_.Sees("}") : in_.Sees("*}") || in_.Sees("@}"))) {
    if (!parameter.all) in_.Take(1);
    parameter = {.operation = Parameter::Operation::kNames, .all = true};
  }
  if (in_.Peek() != '}' && parameter.operation == Parameter::Operation::kNone) {
    ParseOperation(parameter);
    ParseOperand(parameter.operand, quoting);
  }
  if (!in_.Accept('}')) return Fail("this has no `}` where one is due", opened);
  const bool bare = parameter.operation == Parameter::Operation::kNone &&
                    !parameter.indirect && !parameter.all &&
                    !parameter.subscript;
  if (!bare) parameter.source = in_.Since(opened);
  word.parts.push_back({.kind = Part::Kind::kParameter,
                        .quoted = quoting != Quoting::kNone,
                        .text = name,
                        .parameter = bare ? nullptr
                                          : &script_.parameters_.emplace_front(
                                                std::move(parameter))});
}

void Parser::ParseOperation(Parameter& parameter) {
  using enum Parameter::Operation;
  const bool colon = in_.Accept(':');
  const char next = in_.Peek();
  if (next == '\0') return;
  if (absl::StrContains("-+?=", next)) {
    parameter.operation = next == '=' ? kAssign : kDefault;
  } else if (colon && (bash() || next == ' ' || absl::ascii_isdigit(next))) {
    parameter.operation = kSlice;
    return;
  } else if (!colon && in_.Sees("@P")) {
    parameter.operation = kPrompt;
  } else if (!colon && absl::StrContains("#%/^,@", next)) {
    parameter.operation = kEdit;
  } else {
    return Fail("this is no operator of ${...}");
  }
  in_.Take(1);
}

// Up to the closing brace.
void Parser::ParseOperand(Word& operand, Quoting quoting) {
  const char* start = in_.at();
  for (char next = in_.Peek(); next != '}' && next != '\0'; next = in_.Peek()) {
    if (quoting == Quoting::kNone) {
      if (!ParseQuoteOrExpansion(operand)) AddText(operand, in_.Take(1), false);
    } else if (bash() && in_.Sees("$'")) {
      in_.Accept('$');
      in_.Peek();
      ParseAnsiQuotes(operand, Quoting::kNested);
    } else if (next == '$') {
      ParseDollar(operand, Quoting::kNested);
    } else if (next == '`') {
      ParseBackquotes(operand, Quoting::kNested);
    } else if (next == '"') {
      ParseQuotedText(operand, Quoting::kNested);
    } else if (next == '\'') {
      ParseInertQuotes(operand, /*arithmetic=*/false);
    } else if (bash() && (in_.Sees("<(") || in_.Sees(">("))) {
      Fail("shells differ on whether this is a process substitution");
    } else {
      AddText(operand, in_.Take(next == '\\' ? 2 : 1), /*quoted=*/true);
    }
  }
  operand.source = in_.Since(start);
}

// After the `$(`, `<(` or `>(`.
void Parser::ParseSubstitution(Word& word, Part::Kind kind, bool quoted,
                               const char* opened) {
  const Nesting nesting(*this);
  ++substitutions_;
  // Bash reads these by counting parentheses, as it might an expression.
  if (kind == Part::Kind::kProcess && in_.Peek() == '(') {
    Fail("a subshell begins a process substitution; add a space", opened);
  }
  std::vector<PendingDocument> waiting = std::exchange(documents_, {});
  const bool outer =
      std::exchange(outer_documents_, outer_documents_ || !waiting.empty());
  const bool inside = std::exchange(in_substitution_, true);
  const Command& command = script_.commands_.emplace_front(ParseList());
  if (!documents_.empty()) {
    Fail("a substitution ends before its here-document begins", opened);
  }
  Expect(")", opened);
  documents_ = std::move(waiting);
  outer_documents_ = outer;
  in_substitution_ = inside;
  word.parts.push_back({.kind = kind,
                        .quoted = quoted,
                        .text = in_.Since(opened),
                        .command = &command});
}

void Parser::ParseBackquotes(Word& word, Quoting quoting) {
  const Nesting nesting(*this);
  ++substitutions_;
  const char* opened = in_.at();
  in_.Take(1);
  std::string text;
  while (!in_.Accept('`')) {
    if (in_.Peek() == '\0') return Fail("this backquote is not closed", opened);
    absl::string_view piece = in_.Take(in_.Peek() == '\\' ? 2 : 1);
    if (piece == "\\\"" && quoting > Quoting::kDouble) {
      return Fail("shells differ on this \\\" in backquotes", piece.data());
    }
    if (piece.size() == 2 && (absl::StrContains("$`\\", piece[1]) ||
                              (piece[1] == '"' && quoting != Quoting::kNone))) {
      piece.remove_prefix(1);
    }
    absl::StrAppend(&text, piece);
  }
  Parser inner(script_, KeepCopy(std::move(text), opened), dialect_, depth_);
  inner.in_document_ = in_document_;
  const Command& command = script_.commands_.emplace_front(inner.ParseList());
  if (inner.in_.Peek() != '\0') inner.FailUnexpected();
  if (!inner.documents_.empty()) {
    Fail("a substitution ends before its here-document begins", opened);
  }
  if (failed()) return Fail("");
  word.parts.push_back({.kind = Part::Kind::kCommand,
                        .quoted = quoting != Quoting::kNone,
                        .text = in_.Since(opened),
                        .command = &command});
}

// Up to and including the `closer` that nothing inside has opened.
Word Parser::ParseArithmetic(char closer, const char* opened) {
  const char opener = closer == ')' ? '(' : '[';
  Word word;
  const char* start = in_.at();
  for (size_t open = 0; open > 0 || in_.Peek() != closer;) {
    const char next = in_.Peek();
    if (next == '\0') {
      Fail(absl::StrCat("this has no `", std::string(1, closer), "`"), opened);
      return word;
    }
    if (next == '\\' || next == '}' || in_.Sees("$'") ||
        (closer == ']' && (in_.Sees("<(") || in_.Sees(">(")))) {
      Fail("shells differ on this character in arithmetic");
    } else if (next == '$') {
      ParseDollar(word, Quoting::kNested);
    } else if (next == '`') {
      ParseBackquotes(word, Quoting::kNested);
    } else if (next == '"') {
      const char* quote = in_.at();
      ParseQuotedText(word, Quoting::kNested);
      if (!ParenthesesBalance(in_.Since(quote))) {
        Fail("shells differ on where this arithmetic ends", opened);
      }
    } else if (next == '\'') {
      ParseInertQuotes(word, /*arithmetic=*/true);
    } else {
      if (next == opener) ++open;
      if (next == closer) --open;
      AddText(word, in_.Take(1), /*quoted=*/true);
    }
  }
  word.source = in_.Since(start);
  in_.Take(1);
  return word;
}

// After the `((`. Bash takes the text for commands in a subshell unless the
// parentheses close together, which it decides by counting them.
Word Parser::ParseDoubleParentheses(const char* opened) {
  Word word = ParseArithmetic(')', opened);
  if (!absl::StartsWith(in_.Rest(), ")") || !ParenthesesBalance(word.source)) {
    Fail("`((` begins arithmetic; for a subshell, write `( (`", opened);
  }
  in_.Take(1);
  return word;
}

}  // namespace bailiff::shell
