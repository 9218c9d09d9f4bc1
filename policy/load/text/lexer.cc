#include "policy/load/text/lexer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "google/protobuf/io/tokenizer.h"

namespace bailiff::loading {
namespace {

constexpr absl::string_view kSmartQuotes[] = {"“", "”", "‘", "’",
                                              "„", "«", "»"};
// What pasting from a web page or joining two files leaves between words.
constexpr absl::string_view kOtherSpaces[] = {"\u00A0", "\u200B", "\uFEFF"};

bool IsContinuation(char c) { return (c & 0xC0) == 0x80; }

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-' || c == '+';
}

// The length of the escape at the start of `text`, or 0 if it is none.
size_t EscapeLength(absl::string_view text) {
  if (text.size() < 2) return 0;
  if (absl::StrContains("abfnrtv\\?'\"/01234567", text[1])) return 2;
  const size_t digits = text[1] == 'x' ? 1 : text[1] == 'u' ? 4 : 8;
  const bool valid =
      absl::StrContains("xuU", text[1]) && text.size() >= 2 + digits &&
      std::ranges::all_of(text.substr(2, digits), absl::ascii_isxdigit) &&
      (text[1] != 'U' || text.substr(2, 4) <= "0010");
  return valid ? 2 + digits : 0;
}

}  // namespace

absl::StatusOr<Token> Lexer::Next() {
  RETURN_IF_ERROR(SkipSpace());
  Token token = {.position = position_};
  if (rest_.empty()) return token;
  if (rest_[0] == '"' || rest_[0] == '\'') {
    token.kind = Token::Kind::kString;
    ASSIGN_OR_RETURN(token.text, TakeString());
  } else if (IsWordCharacter(rest_[0])) {
    token.kind = Token::Kind::kWord;
    const auto end = std::ranges::find_if_not(rest_, IsWordCharacter);
    token.text = std::string(Take(end - rest_.begin()));
  } else if (absl::ascii_isgraph(rest_[0])) {
    token.kind = Token::Kind::kSymbol;
    token.text = std::string(Take(1));
  } else {
    return RefuseCharacter();
  }
  return token;
}

absl::string_view Lexer::Take(size_t bytes) {
  const absl::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(taken.size());
  for (const char c : taken) {
    if (c == '\n') {
      position_ = {position_.line + 1, 1};
    } else if (!IsContinuation(c)) {
      ++position_.column;
    }
  }
  return taken;
}

absl::Status Lexer::SkipSpace() {
  while (!rest_.empty()) {
    if (absl::ascii_isspace(rest_[0])) {
      Take(1);
    } else if (rest_[0] == '#' || absl::StartsWith(rest_, "//")) {
      Take(rest_.find('\n'));
    } else if (absl::StartsWith(rest_, "/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == absl::string_view::npos) {
        return document_.ErrorAt(position_, "this comment has no closing */");
      }
      Take(end + 2);
    } else {
      const auto* space =
          std::ranges::find_if(kOtherSpaces, [&](absl::string_view other) {
            return absl::StartsWith(rest_, other);
          });
      if (space == std::end(kOtherSpaces)) break;
      Take(space->size());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Lexer::TakeString() {
  const Position start = position_;
  std::string literal(Take(1));
  while (!rest_.empty() && rest_[0] != literal[0] && rest_[0] != '\n') {
    const size_t length = rest_[0] == '\\' ? EscapeLength(rest_) : 1;
    if (length == 0) {
      return document_.ErrorAt(
          position_,
          absl::StrCat("\\", EscapeForDisplay(rest_.substr(1, 1)),
                       " is no escape; for a backslash, as in a pattern, "
                       "write \\\\"));
    }
    const absl::string_view piece = Take(length);
    // JSON alone has this escape.
    absl::StrAppend(&literal, piece == "\\/" ? "/" : piece);
  }
  if (rest_.empty() || rest_[0] == '\n') {
    const bool smart =
        std::ranges::any_of(kSmartQuotes, [&](absl::string_view quote) {
          return absl::StrContains(literal, quote);
        });
    return document_.ErrorAt(
        start, smart ? "this string ends with a typographic (smart) quote; use "
                       "a straight one"
                     : "this string has no closing quote on its line");
  }
  absl::StrAppend(&literal, Take(1));
  std::string value;
  google::protobuf::io::Tokenizer::ParseString(literal, &value);
  if (!IsValidUtf8(value)) {
    return document_.ErrorAt(
        start, "this string is not valid UTF-8; save the file as UTF-8");
  }
  return value;
}

absl::Status Lexer::RefuseCharacter() const {
  size_t length = 1;
  while (length < std::min<size_t>(rest_.size(), 4) &&
         IsContinuation(rest_[length])) {
    ++length;
  }
  const absl::string_view character = rest_.substr(0, length);
  const std::string shown = EscapeForDisplay(character);
  if (std::ranges::count(kSmartQuotes, character) != 0) {
    return document_.ErrorAt(
        position_, absl::StrCat(shown,
                                " is a typographic (smart) quote; use a "
                                "straight one: \""));
  }
  return document_.ErrorAt(
      position_,
      IsValidUtf8(character)
          ? absl::StrCat("unexpected character ", shown)
          : absl::StrCat("the byte ", shown,
                         " is not valid UTF-8; save the file as UTF-8"));
}

}  // namespace bailiff::loading
