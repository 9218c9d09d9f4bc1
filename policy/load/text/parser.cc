#include "policy/load/text/parser.h"

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/json/read.h"
#include "base/status_macros.h"
#include "policy/load/spelling.h"
#include "policy/load/text/encoding.h"
#include "policy/load/text/lexer.h"
#include "policy/load/text/scalar.h"

namespace bailiff::loading {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// More than fit in a valid policy. An empty block costs far more memory than
// its few bytes of text.
constexpr int kMostBlocks = 200'000;

// Follows the schema, in which no message holds itself, so the depth of its
// recursion does not depend on the input.
class Parser {
 public:
  Parser(absl::string_view text, Document& document)
      : lexer_(text, document), document_(document) {}

  absl::Status ParseFile(Message& policy) {
    RETURN_IF_ERROR(Advance());
    document_.Record({&policy}, token_.position);
    if (token_.kind == Token::Kind::kEnd) {
      return document_.ErrorAt(
          {1, 1}, &policy == &document_.settings()
                      ? "the policy is empty; the least is: version: 1"
                      : "the file is empty");
    }
    json_ = At('{');
    if (json_) RETURN_IF_ERROR(ParseBlock([&] { return ParseField(policy); }));
    while (token_.kind != Token::Kind::kEnd) {
      if (json_) return Unexpected("the end of the file");
      RETURN_IF_ERROR(ParseField(policy));
      RETURN_IF_ERROR(SkipSeparator());
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Advance() {
    ASSIGN_OR_RETURN(token_, lexer_.Next());
    return absl::OkStatus();
  }

  bool At(char symbol) const {
    return token_.kind == Token::Kind::kSymbol && token_.text[0] == symbol;
  }

  absl::Status Unexpected(absl::string_view expected) const {
    return document_.ErrorAt(
        token_.position,
        absl::StrCat("expected ", expected, ", found ", Describe(token_)));
  }

  absl::Status SkipSeparator() {
    return At(',') || At(';') ? Advance() : absl::OkStatus();
  }

  // From an opening bracket to past its closing one.
  absl::Status ParseBlock(absl::FunctionRef<absl::Status()> parse_item) {
    const Token open = token_;
    const char close = At('{') ? '}' : At('[') ? ']' : '>';
    RETURN_IF_ERROR(Advance());
    while (!At(close)) {
      if (token_.kind == Token::Kind::kEnd) {
        return document_.ErrorAt(
            open.position,
            absl::StrCat("this ", open.text, " is never closed"));
      }
      RETURN_IF_ERROR(parse_item());
      if ((json_ || close == ']') && !At(',') && !At(close) &&
          token_.kind != Token::Kind::kEnd) {
        return Unexpected(absl::StrCat("a comma or ", std::string(1, close)));
      }
      RETURN_IF_ERROR(SkipSeparator());
    }
    return Advance();
  }

  absl::Status ParseField(Message& message) {
    if (token_.kind != Token::Kind::kWord &&
        (token_.kind != Token::Kind::kString || !json_)) {
      return Unexpected(token_.kind == Token::Kind::kString
                            ? "a field's name (several values go in [ ])"
                            : "a field's name");
    }
    const Token name = token_;
    const FieldDescriptor* field =
        json::FindField(*message.GetDescriptor(), name.text);
    // Editors put this in JSON files.
    const bool schema = name.text == "$schema";
    if (field == nullptr && !schema) {
      return document_.ErrorAt(
          name.position,
          absl::ascii_isdigit(name.text[0])
              ? absl::StrCat("expected a field's name, found ", Describe(name),
                             "; a number has no separators, and several "
                             "values go in [ ]")
              : UnknownFieldMessage(*message.GetDescriptor(), name.text));
    }
    RETURN_IF_ERROR(Advance());
    if (At(':')) {
      RETURN_IF_ERROR(Advance());
    } else if (json_ || At('=') || field->message_type() == nullptr) {
      return Unexpected(absl::StrCat("a colon after ", name.text));
    }
    if (schema) {
      return token_.kind == Token::Kind::kString ? Advance()
                                                 : Unexpected("a string");
    }
    if (json_ && token_.kind == Token::Kind::kWord && token_.text == "null") {
      return Advance();
    }
    if (json_ && field->is_map() && At('{')) {
      return ParseBlock([&] { return ParseMapEntry(message, *field); });
    }
    if (field->is_repeated() && At('[')) {
      return ParseBlock([&] {
        return ParseValue(message, *field, token_.position, /*in_list=*/true);
      });
    }
    return ParseValue(message, *field, name.position, /*in_list=*/false);
  }

  // `start` is where the value's field, or its item in a list, starts.
  absl::Status ParseValue(Message& message, const FieldDescriptor& field,
                          Position start, bool in_list) {
    if (field.message_type() == nullptr) {
      return ParseScalar(message, field, in_list);
    }
    if (!At('{') && !At('<')) {
      return Unexpected(absl::StrCat("{ after ", field.name()));
    }
    // A block that is written twice is merged, so the line that a refusal
    // suggests can always be added at the end of a file.
    ASSIGN_OR_RETURN(Message * block, OpenMessage(message, field, start));
    return ParseBlock([&] { return ParseField(*block); });
  }

  absl::StatusOr<Message*> OpenMessage(Message& parent,
                                       const FieldDescriptor& field,
                                       Position start) {
    if (++blocks_ > kMostBlocks) {
      return document_.ErrorAt(start, absl::StrCat("more than the limit of ",
                                                   kMostBlocks, " blocks"));
    }
    document_.Record(NextPlace(parent, field), start);
    const auto& reflection = *parent.GetReflection();
    Message* message = field.is_repeated()
                           ? reflection.AddMessage(&parent, &field)
                           : reflection.MutableMessage(&parent, &field);
    document_.Record({message}, start);
    return message;
  }

  absl::Status ParseMapEntry(Message& message, const FieldDescriptor& field) {
    ASSIGN_OR_RETURN(Message * entry,
                     OpenMessage(message, field, token_.position));
    RETURN_IF_ERROR(
        ParseScalar(*entry, *field.message_type()->map_key(), false));
    if (!At(':')) return Unexpected("a colon");
    RETURN_IF_ERROR(Advance());
    return ParseScalar(*entry, *field.message_type()->map_value(), false);
  }

  absl::Status ParseScalar(Message& message, const FieldDescriptor& field,
                           bool in_list) {
    Token value = token_;
    const Place place = NextPlace(message, field);
    if (!document_.Record(place, value.position)) {
      return document_.ErrorAt(
          value.position,
          absl::StrCat(field.name(), " takes one value, and has one on line ",
                       document_.Find(place).line));
    }
    if (value.kind != Token::Kind::kSymbol) RETURN_IF_ERROR(Advance());
    // Text format joins adjacent strings. In a list that is a missing comma,
    // which would silently turn two forbidden flags into none.
    while (!json_ && !in_list && value.kind == Token::Kind::kString &&
           token_.kind == Token::Kind::kString) {
      if (field.is_repeated() && token_.position.line == value.position.line) {
        return Unexpected("a field's name (several values go in [ ])");
      }
      value.text += token_.text;
      RETURN_IF_ERROR(Advance());
    }
    const absl::Status stored = StoreScalar(value, field, message);
    return stored.ok() ? stored
                       : document_.ErrorAt(value.position, stored.message());
  }

  static Place NextPlace(const Message& message, const FieldDescriptor& field) {
    return {&message, field.number(),
            field.is_repeated()
                ? message.GetReflection()->FieldSize(message, &field)
                : 0};
  }

  Lexer lexer_;
  Document& document_;
  Token token_;
  bool json_ = false;
  int blocks_ = 0;
};

}  // namespace

absl::Status ParseMessage(absl::string_view bytes, Document& document,
                          Message& message) {
  const absl::StatusOr<std::string> text = DecodeText(bytes);
  if (!text.ok()) return document.ErrorAt({}, text.status().message());
  return Parser(*text, document).ParseFile(message);
}

absl::Status ParseDocument(absl::string_view bytes, Document& document) {
  absl::Status parsed = ParseMessage(bytes, document, document.settings());
  if (parsed.ok()) return parsed;
  for (const absl::string_view other : {".yaml", ".yml", ".toml", ".rtf"}) {
    if (absl::EndsWithIgnoreCase(document.name(), other)) {
      return absl::InvalidArgumentError(absl::StrCat(
          parsed.message(), " (a policy is protobuf text format or JSON, not ",
          other, ")"));
    }
  }
  return parsed;
}

}  // namespace bailiff::loading
