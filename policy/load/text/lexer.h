#ifndef BAILIFF_POLICY_LOAD_TEXT_LEXER_H_
#define BAILIFF_POLICY_LOAD_TEXT_LEXER_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "policy/load/text/document.h"

namespace bailiff::loading {

struct Token {
  enum class Kind : uint8_t {
    kEnd,
    // A name or a number.
    kWord,
    kString,
    // Any other character.
    kSymbol,
  };

  Kind kind = Kind::kEnd;
  // For a string, its value.
  std::string text;
  Position position;
};

// Splits text format and JSON alike, and skips the comments of both.
class Lexer {
 public:
  // `text` is from DecodeText. `document` only words the errors.
  Lexer(absl::string_view text, const Document& document)
      : rest_(text), document_(document) {}

  absl::StatusOr<Token> Next();

 private:
  absl::string_view Take(size_t bytes);
  absl::Status SkipSpace();
  absl::StatusOr<std::string> TakeString();
  absl::Status RefuseCharacter() const;

  absl::string_view rest_;
  const Document& document_;
  Position position_ = {1, 1};
};

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_TEXT_LEXER_H_
