#include "base/json/print.h"

#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/utf8.h"
#include "google/protobuf/descriptor.h"

namespace bailiff::json {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// The bytes at the start of `text` that stand for one escape, if any do.
struct Escape {
  size_t length = 0;
  uint32_t code = 0;
};

// Beyond what JSON requires: whatever could mislead a person who reads it.
Escape EscapeAt(absl::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x20 || first == '"' || first == '\\' || first == 0x7f) {
    return {1, first};
  }
  if (first < 0xc2) return {};
  const Utf8Character next = FirstCharacter(text);
  return MisleadsAReader(next.code) ? Escape{next.size, next.code} : Escape{};
}

void AppendEscape(uint32_t code, std::string& out) {
  if (code > 0xFFFF) {
    AppendEscape(0xD800 + ((code - 0x10000) >> 10), out);
    code = 0xDC00 + (code & 0x3FF);
  }
  constexpr absl::string_view kShort = "\"\\\n\r\t";
  constexpr absl::string_view kLetters = "\"\\nrt";
  const size_t index =
      code < 0x80 ? kShort.find(static_cast<char>(code)) : kShort.npos;
  out += '\\';
  if (index != kShort.npos) {
    out += kLetters[index];
  } else {
    absl::StrAppend(&out, "u", absl::Hex(code, absl::kZeroPad4));
  }
}

void AppendValidString(absl::string_view text, std::string& out) {
  out += '"';
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const Escape escape = EscapeAt({text.data() + at, text.size() - at});
    if (escape.length == 0) continue;
    out.append(text.data() + copied, at - copied);
    AppendEscape(escape.code, out);
    copied = at + escape.length;
    at = copied - 1;
  }
  out.append(text.data() + copied, text.size() - copied);
  out += '"';
}

void AppendReal(double value, std::string& out) {
  if (std::isnan(value)) {
    out += R"("NaN")";
  } else if (std::isinf(value)) {
    out += value > 0 ? R"("Infinity")" : R"("-Infinity")";
  } else {
    absl::StrAppendFormat(&out, "%.17g", value);
  }
}

void AppendEnum(const FieldDescriptor& field, int number, std::string& out) {
  if (const auto* value = field.enum_type()->FindValueByNumber(number)) {
    absl::StrAppend(&out, "\"", value->name(), "\"");
  } else {
    absl::StrAppend(&out, number);
  }
}

// `index` is ignored unless the field repeats.
void AppendValue(const Message& message, const FieldDescriptor& field,
                 int index, std::string& out) {
  const Reflection& reflection = *message.GetReflection();
#define BAILIFF_GET(Type, ...)                                          \
  (field.is_repeated()                                                  \
       ? reflection.GetRepeated##Type(message, &field,                  \
                                      index __VA_OPT__(, ) __VA_ARGS__) \
       : reflection.Get##Type(message, &field __VA_OPT__(, ) __VA_ARGS__))
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return absl::StrAppend(&out, BAILIFF_GET(Int32));
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrAppend(&out, BAILIFF_GET(UInt32));
    case FieldDescriptor::CPPTYPE_INT64:
      return absl::StrAppend(&out, "\"", BAILIFF_GET(Int64), "\"");
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrAppend(&out, "\"", BAILIFF_GET(UInt64), "\"");
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return AppendReal(BAILIFF_GET(Double), out);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return AppendReal(BAILIFF_GET(Float), out);
    case FieldDescriptor::CPPTYPE_BOOL:
      return absl::StrAppend(&out, BAILIFF_GET(Bool) ? "true" : "false");
    case FieldDescriptor::CPPTYPE_ENUM:
      return AppendEnum(field, BAILIFF_GET(EnumValue), out);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return AppendMessage(BAILIFF_GET(Message), out);
    case FieldDescriptor::CPPTYPE_STRING: {
      std::string scratch;
      const std::string& text = BAILIFF_GET(StringReference, &scratch);
      if (field.type() != FieldDescriptor::TYPE_BYTES) {
        return AppendString(text, out);
      }
      return absl::StrAppend(&out, "\"", absl::Base64Escape(text), "\"");
    }
  }
#undef BAILIFF_GET
}

void AppendMapEntry(const Message& entry, std::string& out) {
  std::string key;
  AppendValue(entry, *entry.GetDescriptor()->map_key(), 0, key);
  const absl::string_view quote = key.starts_with('"') ? "" : "\"";
  absl::StrAppend(&out, quote, key, quote, ":");
  AppendValue(entry, *entry.GetDescriptor()->map_value(), 0, out);
}

void AppendField(const Message& message, const FieldDescriptor& field,
                 std::string& out) {
  if (!field.is_repeated()) return AppendValue(message, field, 0, out);
  const Reflection& reflection = *message.GetReflection();
  const int size = reflection.FieldSize(message, &field);
  out += field.is_map() ? '{' : '[';
  for (int i = 0; i < size; ++i) {
    if (i > 0) out += ',';
    if (field.is_map()) {
      AppendMapEntry(reflection.GetRepeatedMessage(message, &field, i), out);
    } else {
      AppendValue(message, field, i, out);
    }
  }
  out += field.is_map() ? '}' : ']';
}

}  // namespace

void AppendString(absl::string_view text, std::string& out) {
  if (IsValidUtf8(text)) return AppendValidString(text, out);
  AppendValidString(ToValidUtf8(text), out);
}

void AppendMessage(const Message& message, std::string& out) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  out += '{';
  for (const FieldDescriptor* field : fields) {
    if (field != fields.front()) out += ',';
    absl::StrAppend(&out, "\"", field->json_name(), "\":");
    AppendField(message, *field, out);
  }
  out += '}';
}

std::string Print(const Message& message) {
  std::string out;
  AppendMessage(message, out);
  return out;
}

}  // namespace bailiff::json
