// Words and their quoting.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "planner/shell/parser.h"

namespace bailiff::shell {
namespace {

// What could mean something if quotes around it were dropped.
constexpr char kActiveCharacters[] = "$`\\\"'}";
constexpr char kActiveInArithmetic[] = "$`\\\"'}[]()";

int HexValue(char c) {
  return absl::ascii_isdigit(c) ? c - '0' : absl::ascii_tolower(c) - 'a' + 10;
}

// Reads up to `most` digits from the front of `text`. -1 if there is none.
int64_t TakeNumber(absl::string_view& text, int base, int most) {
  int64_t value = -1;
  for (; most > 0 && !text.empty() && absl::ascii_isxdigit(text[0]) &&
         HexValue(text[0]) < base;
       --most, text.remove_prefix(1)) {
    value = std::max<int64_t>(value, 0) * base + HexValue(text[0]);
  }
  return value;
}

// The value of $'text'. Nothing if it depends on the locale or on the version.
std::optional<std::string> DecodeAnsi(absl::string_view text) {
  constexpr absl::string_view kLetters = "abeEfnrtv\\'\"?";
  constexpr absl::string_view kValues = "\a\b\x1b\x1b\f\n\r\t\v\\'\"?";
  std::string value;
  while (!text.empty()) {
    const char c = text[0];
    text.remove_prefix(1);
    if (c != '\\' || text.empty()) {
      value += c;
      continue;
    }
    const char kind = text[0];
    int64_t code = TakeNumber(text, 8, 3);
    if (code < 0) text.remove_prefix(1);
    if (const size_t i = kLetters.find(kind); i != absl::string_view::npos) {
      code = static_cast<unsigned char>(kValues[i]);
    } else if (kind == 'x') {
      code = TakeNumber(text, 16, 2);
    } else if (kind == 'u' || kind == 'U') {
      code = TakeNumber(text, 16, kind == 'u' ? 4 : 8);
      if (code > 0x7f) return std::nullopt;
    }
    if (code <= 0 || code > 0xff) return std::nullopt;
    value += static_cast<char>(code);
  }
  return value;
}

}  // namespace

void Parser::AddText(Word& word, absl::string_view text, bool quoted) {
  if (!word.parts.empty()) {
    Part& last = word.parts.back();
    if (last.kind == Part::Kind::kText && last.quoted == quoted &&
        last.text.data() + last.text.size() == text.data()) {
      last.text = {last.text.data(), last.text.size() + text.size()};
      return;
    }
  }
  word.parts.push_back({.quoted = quoted, .text = text});
}

absl::string_view Parser::ParseName() {
  if (!IsNameStart(in_.Peek())) return {};
  const char* start = in_.at();
  while (IsNameCharacter(in_.Peek())) in_.Take(1);
  const absl::string_view name = in_.Since(start);
  if (!absl::StrContains(name, '\\')) return name;
  return script_.texts_.Keep(absl::StrReplaceAll(name, {{"\\\n", ""}}));
}

bool Parser::AtWord() {
  const char next = in_.Peek();
  return !EndsWord(next) ||
         (bash() && (next == '<' || next == '>') && in_.PeekSecond() == '(');
}

Word Parser::ParseWord(bool regex) {
  Word word;
  in_.Peek();
  const char* start = in_.at();
  while (AtWord() || (regex && (in_.Peek() == '(' || in_.Peek() == '|'))) {
    if (ParseQuoteOrExpansion(word)) continue;
    const char next = in_.Peek();
    if (next == '(') {
      ParsePatternGroup(word);
      continue;
    }
    size_t plain = 1;
    const absl::string_view rest = in_.Rest();
    while (plain < rest.size() && IsNameCharacter(rest[plain])) ++plain;
    AddText(word, in_.Take(plain), /*quoted=*/false);
    if (bash() && plain == 1 && in_.Peek() == '(' &&
        absl::StrContains("?*+@!", next)) {
      ParsePatternGroup(word);
    }
  }
  word.source = in_.Since(start);
  return word;
}

// For text outside quotes. False if the next character is an ordinary one.
bool Parser::ParseQuoteOrExpansion(Word& word) {
  const char next = in_.Peek();
  const char* start = in_.at();
  switch (next) {
    case '\\':
      // At the very end, it stands for itself.
      if (in_.Rest().size() > 1) in_.Take(1);
      AddText(word, in_.Take(1), /*quoted=*/true);
      return true;
    case '\'':
      ParseSingleQuotes(word);
      return true;
    case '"':
      ParseQuotedText(word, Quoting::kDouble);
      return true;
    case '`':
      ParseBackquotes(word, Quoting::kNone);
      return true;
    case '$':
      ParseDollar(word, Quoting::kNone);
      return true;
    case '<':
    case '>':
      if (!bash() || !(in_.Accept("<(") || in_.Accept(">("))) return false;
      ParseSubstitution(word, Part::Kind::kProcess, /*quoted=*/true, start);
      return true;
    default:
      return false;
  }
}

// The parentheses of @(a|b) or of a regular expression, where blanks and
// operators are ordinary characters.
void Parser::ParsePatternGroup(Word& word) {
  const char* opened = in_.at();
  const int before = substitutions_;
  size_t open = 0;
  do {
    const char next = in_.Peek();
    if (next == '\0') return Fail("this has no `)`", opened);
    const char* start = in_.at();
    if (!ParseQuoteOrExpansion(word)) {
      if (next == '(') ++open;
      if (next == ')') --open;
      AddText(word, in_.Take(1), /*quoted=*/false);
    } else if (substitutions_ != before ||
               (next == '$' && absl::StrContains(in_.Since(start), '{') &&
                in_.Since(start).find_first_of("()") != std::string::npos)) {
      // Bash finds the group's end by counting, without reading these.
      return Fail("a substitution is inside a pattern's parentheses", start);
    }
  } while (open > 0);
}

void Parser::ParseSingleQuotes(Word& word) {
  const char* opened = in_.at();
  in_.Take(1);
  const size_t size = in_.Rest().find('\'');
  if (size == absl::string_view::npos) {
    return Fail("this quote is not closed", opened);
  }
  AddText(word, TakeVerbatim(size), /*quoted=*/true);
  in_.Take(1);
}

// Single quotes where some shells take them for quotes and others for ordinary
// characters. Both readings agree while nothing between them is special.
void Parser::ParseInertQuotes(Word& word, bool arithmetic) {
  const absl::string_view rest = in_.Rest();
  const size_t end = rest.find_first_of(
      arithmetic ? kActiveInArithmetic : kActiveCharacters, 1);
  if (end == absl::string_view::npos || rest[end] != '\'' ||
      absl::StrContains(rest.substr(0, end), "<(") ||
      absl::StrContains(rest.substr(0, end), ">(")) {
    return Fail("shells differ on whether this single quote quotes");
  }
  AddText(word, in_.Take(end + 1), /*quoted=*/true);
}

// A string in double quotes, or all of a here-document.
void Parser::ParseQuotedText(Word& word, Quoting quoting) {
  const bool document = quoting == Quoting::kDocument;
  const char* opened = in_.at();
  if (!document) in_.Take(1);
  const size_t parts = word.parts.size();
  while (document || !in_.Accept('"')) {
    const char next = in_.Peek();
    const absl::string_view rest = in_.Rest();
    if (next == '\0') {
      if (!document) Fail("this quote is not closed", opened);
      return;
    }
    if (next == '$') {
      ParseDollar(word, quoting);
    } else if (next == '`') {
      ParseBackquotes(word, quoting);
    } else if (next == '\\' && rest.size() > 1 &&
               absl::StrContains(document ? "$`\\" : "$`\\\"", rest[1])) {
      AddText(word, in_.Take(2).substr(1), /*quoted=*/true);
    } else {
      AddText(word, in_.Take(rest.find_first_of("$`\\\"", 1)), /*quoted=*/true);
    }
  }
  if (word.parts.size() == parts) AddText(word, "", /*quoted=*/true);
}

// After the `$` of $'...'.
void Parser::ParseAnsiQuotes(Word& word, Quoting quoting) {
  const char* opened = in_.at();
  in_.Take(1);
  const absl::string_view rest = in_.Rest();
  size_t size = 0;
  while (size < rest.size() && rest[size] != '\'') {
    size += rest[size] == '\\' ? 2 : 1;
  }
  if (size >= rest.size()) return Fail("this quote is not closed", opened);
  const absl::string_view text = TakeVerbatim(size);
  in_.Take(1);
  // Older versions of dash read a dollar sign and ordinary quotes.
  if (!bash() && absl::StrContains(text, "\\'")) {
    return Fail("shells differ on where this $'...' ends", opened);
  }
  std::optional<std::string> value = bash() ? DecodeAnsi(text) : std::nullopt;
  if (quoting != Quoting::kNone &&
      (!value || value->find_first_of(kActiveInArithmetic) != value->npos)) {
    return Fail("bash would expand the value of this $'...'", opened);
  }
  if (!value) {
    word.parts.push_back({.kind = Part::Kind::kOpaque, .quoted = true});
    return;
  }
  word.parts.push_back(
      {.quoted = true, .text = script_.texts_.Keep(*std::move(value))});
}

}  // namespace bailiff::shell
