#include "base/json/read.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "google/protobuf/descriptor.h"

namespace bailiff::json {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// A place in the document. It is spelled out only for an error.
struct Place {
  std::string Spell() const {
    constexpr size_t kLongestName = 80;
    if (parent == nullptr) return std::string(name);
    return index ? absl::StrCat(parent->Spell(), "[", *index, "]")
                 : absl::StrCat(parent->Spell(), ".",
                                name.substr(0, kLongestName));
  }

  absl::Status Error(absl::string_view problem) const {
    return absl::InvalidArgumentError(absl::StrCat(Spell(), " ", problem));
  }

  Place Member(absl::string_view member) const {
    return {dialect, this, member};
  }
  Place Element(size_t at) const { return {dialect, this, "", at}; }

  bool Offers(const FieldDescriptor& field) const {
    return !dialect.offers || dialect.offers(field);
  }

  const Dialect& dialect;
  const Place* parent = nullptr;
  absl::string_view name;
  std::optional<size_t> index;
};

std::optional<double> AsReal(const Value& value) {
  double real = 0;
  if (!absl::SimpleAtod(value.text, &real)) return std::nullopt;
  return real;
}

// From a number or a string. Forms such as 1e3 count while they are exact.
template <typename Integer>
std::optional<Integer> AsInteger(const Value& value) {
  constexpr double kLargestExact = 0x1p53;
  Integer integer = 0;
  if (absl::SimpleAtoi(value.text, &integer)) return integer;
  const std::optional<double> real = AsReal(value);
  if (!real || *real != std::trunc(*real) || std::abs(*real) >= kLargestExact ||
      !std::in_range<Integer>(static_cast<int64_t>(*real))) {
    return std::nullopt;
  }
  return static_cast<Integer>(*real);
}

std::optional<bool> AsBoolean(const Value& value) {
  if (value.type != Value::kBoolean) return std::nullopt;
  return value.text == "true";
}

bool InBase64(const FieldDescriptor& field, const Dialect& dialect) {
  return field.type() == FieldDescriptor::TYPE_BYTES && !dialect.bytes_as_text;
}

std::optional<std::string> AsString(const Value& value, bool in_base64) {
  if (value.type != Value::kString) return std::nullopt;
  if (!in_base64) return value.text;
  std::string bytes;
  if (!absl::Base64Unescape(value.text, &bytes) &&
      !absl::WebSafeBase64Unescape(value.text, &bytes)) {
    return std::nullopt;
  }
  return bytes;
}

std::optional<int> AsEnum(const Value& value, const FieldDescriptor& field) {
  const std::optional<int> number = AsInteger<int>(value);
  const auto* known = number ? field.enum_type()->FindValueByNumber(*number)
                             : field.enum_type()->FindValueByName(
                                   absl::AsciiStrToUpper(value.text));
  if (known == nullptr) return std::nullopt;
  return known->number();
}

std::string Expectation(const FieldDescriptor& field, const Dialect& dialect) {
  if (const auto* type = field.enum_type()) {
    std::vector<absl::string_view> names;
    // The first value means "unset".
    for (int i = 1; i < type->value_count(); ++i) {
      names.emplace_back(type->value(i)->name());
    }
    return absl::StrCat("one of ", absl::StrJoin(names, ", "));
  }
  switch (field.type()) {
    case FieldDescriptor::TYPE_BOOL:
      return "true or false";
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
      return InBase64(field, dialect) ? "a string in base64" : "a string";
    default:
      return absl::StrCat("a number that fits ", field.type_name());
  }
}

absl::Status ReadObject(const Value& object, const Place& place,
                        Message& message);

absl::Status ReadOne(const Value& value, const Place& place,
                     const FieldDescriptor& field, Message& message) {
  if (field.message_type() != nullptr) {
    const Reflection& reflection = *message.GetReflection();
    return ReadObject(value, place,
                      field.is_repeated()
                          ? *reflection.AddMessage(&message, &field)
                          : *reflection.MutableMessage(&message, &field));
  }
  if (StoreScalar(value, field, place.dialect, message))
    return absl::OkStatus();
  return place.Error(
      absl::StrCat("must be ", Expectation(field, place.dialect)));
}

absl::Status ReadMap(const Value& object, const Place& place,
                     const FieldDescriptor& field, Message& message) {
  if (object.type != Value::kObject) return place.Error("must be an object");
  absl::flat_hash_set<absl::string_view> seen;
  for (const Value& member : object.children) {
    const Place inner = place.Member(member.name);
    if (!seen.insert(member.name).second) return inner.Error("is given twice");
    Message& entry = *message.GetReflection()->AddMessage(&message, &field);
    const Descriptor& type = *field.message_type();
    RETURN_IF_ERROR(ReadOne({.type = Value::kString, .text = member.name},
                            inner, *type.map_key(), entry));
    RETURN_IF_ERROR(ReadOne(member, inner, *type.map_value(), entry));
  }
  return absl::OkStatus();
}

absl::Status ReadField(const Value& value, const Place& place,
                       const FieldDescriptor& field, Message& message) {
  if (value.type == Value::kNull) return absl::OkStatus();
  if (field.is_map()) return ReadMap(value, place, field, message);
  if (!field.is_repeated()) return ReadOne(value, place, field, message);
  if (value.type != Value::kArray) return place.Error("must be an array");
  for (size_t i = 0; i < value.children.size(); ++i) {
    RETURN_IF_ERROR(
        ReadOne(value.children[i], place.Element(i), field, message));
  }
  return absl::OkStatus();
}

absl::Status UnknownField(const Descriptor& type, const Place& place) {
  std::vector<absl::string_view> names;
  for (int i = 0; i < type.field_count(); ++i) {
    if (place.Offers(*type.field(i)))
      names.push_back(type.field(i)->json_name());
  }
  return place.Error(
      absl::StrCat("is not a field of ", type.name(), ", which has ",
                   names.empty() ? "none" : absl::StrJoin(names, ", ")));
}

absl::Status ReadObject(const Value& object, const Place& place,
                        Message& message) {
  if (object.type != Value::kObject) return place.Error("must be an object");
  const Descriptor& type = *message.GetDescriptor();
  std::vector<bool> seen(type.field_count());
  for (const Value& member : object.children) {
    const Place inner = place.Member(member.name);
    const FieldDescriptor* field = FindField(type, member.name);
    if (field == nullptr || !place.Offers(*field)) {
      return UnknownField(type, inner);
    }
    if (seen[field->index()]) return inner.Error("is given twice");
    seen[field->index()] = true;
    const auto* choice = field->real_containing_oneof();
    if (choice != nullptr && member.type != Value::kNull &&
        message.GetReflection()->HasOneof(message, choice)) {
      return inner.Error(
          absl::StrCat("is a second value for ", choice->name()));
    }
    RETURN_IF_ERROR(ReadField(member, inner, *field, message));
  }
  return absl::OkStatus();
}

}  // namespace

const FieldDescriptor* FindField(const Descriptor& type,
                                 const std::string& name) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->json_name() == name) return type.field(i);
  }
  return type.FindFieldByName(name);
}

bool StoreScalar(const Value& value, const FieldDescriptor& field,
                 const Dialect& dialect, Message& message) {
  const auto store = [&](auto converted, auto set, auto add) {
    if (!converted) return false;
    const auto method = field.is_repeated() ? add : set;
    (message.GetReflection()->*method)(&message, &field, *std::move(converted));
    return true;
  };
  using R = Reflection;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return store(AsInteger<int32_t>(value), &R::SetInt32, &R::AddInt32);
    case FieldDescriptor::CPPTYPE_UINT32:
      return store(AsInteger<uint32_t>(value), &R::SetUInt32, &R::AddUInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return store(AsInteger<int64_t>(value), &R::SetInt64, &R::AddInt64);
    case FieldDescriptor::CPPTYPE_UINT64:
      return store(AsInteger<uint64_t>(value), &R::SetUInt64, &R::AddUInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return store(AsReal(value), &R::SetDouble, &R::AddDouble);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return store(AsReal(value), &R::SetFloat, &R::AddFloat);
    case FieldDescriptor::CPPTYPE_BOOL:
      return store(AsBoolean(value), &R::SetBool, &R::AddBool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return store(AsEnum(value, field), &R::SetEnumValue, &R::AddEnumValue);
    default:
      using Setter =
          void (R::*)(Message*, const FieldDescriptor*, std::string) const;
      return store(AsString(value, InBase64(field, dialect)),
                   static_cast<Setter>(&R::SetString),
                   static_cast<Setter>(&R::AddString));
  }
}

absl::Status ReadMessage(const Value& object, absl::string_view name,
                         Message& message, const Dialect& dialect) {
  return ReadObject(object, {.dialect = dialect, .name = name}, message);
}

}  // namespace bailiff::json
