#include "policy/load/text/scalar.h"

#include <cmath>
#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/json/read.h"
#include "base/status_macros.h"
#include "policy/load/spelling.h"

namespace bailiff::loading {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::Status WrongKind(const FieldDescriptor& field, absl::string_view kind,
                       const Token& token) {
  return absl::InvalidArgumentError(
      absl::StrCat(field.name(), " takes ", kind, ", not ", Describe(token)));
}

absl::StatusOr<uint64_t> ToNumber(const Token& token,
                                  const FieldDescriptor& field, uint64_t most) {
  const std::string& text = token.text;
  if (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1])) {
    return WrongKind(field, "a number without a leading zero", token);
  }
  uint64_t number = 0;
  bool valid = absl::StartsWithIgnoreCase(text, "0x")
                   ? absl::SimpleHexAtoi(text, &number)
                   : absl::SimpleAtoi(text, &number);
  // JSON writers produce 1e6 and 1.0. But 120.000 may mean 120,000.
  const bool grouped = text.size() > 4 && text[text.size() - 4] == '.' &&
                       text.find_first_of("eE") == std::string::npos;
  if (double real = 0; !valid && !grouped && absl::SimpleAtod(text, &real) &&
                       real >= 0 && real <= 0x1p53 &&
                       real == std::floor(real)) {
    number = static_cast<uint64_t>(real);
    valid = true;
  }
  if (valid && number <= most) return number;
  const std::string name = absl::StrCat(field.name());
  return WrongKind(field,
                   absl::StrCat("a whole number",
                                absl::EndsWith(name, "_ms") ? " of milliseconds"
                                : absl::EndsWith(name, "_bytes") ? " of bytes"
                                                                 : "",
                                " from 0 to ", most),
                   token);
}

absl::StatusOr<uint64_t> ToEnum(const Token& token,
                                const FieldDescriptor& field) {
  int number = 0;
  const auto* value =
      absl::SimpleAtoi(token.text, &number)
          ? field.enum_type()->FindValueByNumber(number)
          : field.enum_type()->FindValueByName(absl::StrReplaceAll(
                absl::AsciiStrToUpper(token.text), {{"-", "_"}}));
  if (value != nullptr) return value->number();
  return absl::InvalidArgumentError(UnknownValueMessage(field, token.text));
}

// A policy may spell a value in more ways than JSON does.
absl::StatusOr<json::Value> ToJson(const Token& token,
                                   const FieldDescriptor& field) {
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    if (token.kind != Token::Kind::kString) {
      return WrongKind(field, "a string in quotes", token);
    }
    return json::Value{.type = json::Value::kString, .text = token.text};
  }
  if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kString) {
    return WrongKind(field, "a single value", token);
  }
  if (bool flag = false; field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
    if (!absl::SimpleAtob(token.text, &flag)) {
      return WrongKind(field, "true or false", token);
    }
    return json::Value{.type = json::Value::kBoolean,
                       .text = flag ? "true" : "false"};
  }
  const bool wide = field.cpp_type() == FieldDescriptor::CPPTYPE_UINT64;
  ASSIGN_OR_RETURN(
      const uint64_t number,
      field.enum_type() != nullptr
          ? ToEnum(token, field)
          : ToNumber(token, field, wide ? UINT64_MAX : UINT32_MAX));
  return json::Value{.type = json::Value::kNumber,
                     .text = absl::StrCat(number)};
}

}  // namespace

absl::Status StoreScalar(const Token& token, const FieldDescriptor& field,
                         Message& message) {
  ASSIGN_OR_RETURN(const json::Value value, ToJson(token, field));
  return json::StoreScalar(value, field, {.bytes_as_text = true}, message)
             ? absl::OkStatus()
             : WrongKind(field, field.type_name(), token);
}

std::string Describe(const Token& token) {
  if (token.kind == Token::Kind::kEnd) return "the end of the file";
  const std::string quoted = Quoted(token.text);
  return token.kind == Token::Kind::kWord ? quoted.substr(1, quoted.size() - 2)
                                          : quoted;
}

}  // namespace bailiff::loading
