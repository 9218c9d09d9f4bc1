#include "policy/load/text/scalar.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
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

absl::StatusOr<int> ToEnum(const Token& token, const FieldDescriptor& field) {
  int number = 0;
  const auto* value =
      absl::SimpleAtoi(token.text, &number)
          ? field.enum_type()->FindValueByNumber(number)
          : field.enum_type()->FindValueByName(absl::StrReplaceAll(
                absl::AsciiStrToUpper(token.text), {{"-", "_"}}));
  if (value != nullptr) return value->number();
  return absl::InvalidArgumentError(UnknownValueMessage(field, token.text));
}

}  // namespace

absl::Status StoreScalar(const Token& token, const FieldDescriptor& field,
                         Message& message) {
  using google::protobuf::Reflection;
  if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kString) {
    return WrongKind(field,
                     field.cpp_type() == FieldDescriptor::CPPTYPE_STRING
                         ? "a string in quotes"
                         : "a single value",
                     token);
  }
  const Reflection& reflection = *message.GetReflection();
  const auto store = [&](auto add, auto set, auto value) {
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, value);
    return absl::OkStatus();
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      if (token.kind != Token::Kind::kString) {
        return WrongKind(field, "a string in quotes", token);
      }
      field.is_repeated() ? reflection.AddString(&message, &field, token.text)
                          : reflection.SetString(&message, &field, token.text);
      return absl::OkStatus();
    case FieldDescriptor::CPPTYPE_BOOL: {
      bool value = false;
      if (!absl::SimpleAtob(token.text, &value)) {
        return WrongKind(field, "true or false", token);
      }
      return store(&Reflection::AddBool, &Reflection::SetBool, value);
    }
    case FieldDescriptor::CPPTYPE_ENUM: {
      ASSIGN_OR_RETURN(const int value, ToEnum(token, field));
      return store(&Reflection::AddEnumValue, &Reflection::SetEnumValue, value);
    }
    case FieldDescriptor::CPPTYPE_UINT32: {
      ASSIGN_OR_RETURN(
          const uint32_t value,
          ToNumber(token, field, std::numeric_limits<uint32_t>::max()));
      return store(&Reflection::AddUInt32, &Reflection::SetUInt32, value);
    }
    case FieldDescriptor::CPPTYPE_UINT64: {
      ASSIGN_OR_RETURN(
          const uint64_t value,
          ToNumber(token, field, std::numeric_limits<uint64_t>::max()));
      return store(&Reflection::AddUInt64, &Reflection::SetUInt64, value);
    }
    default:
      return absl::InternalError(
          absl::StrCat(field.name(), " has a type that policies do not use"));
  }
}

std::string Describe(const Token& token) {
  if (token.kind == Token::Kind::kEnd) return "the end of the file";
  const std::string quoted = Quoted(token.text);
  return token.kind == Token::Kind::kWord ? quoted.substr(1, quoted.size() - 2)
                                          : quoted;
}

}  // namespace bailiff::loading
