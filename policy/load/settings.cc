#include "policy/load/settings.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "google/protobuf/text_format.h"

namespace bailiff::loading {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::vector<const FieldDescriptor*> FieldsSetIn(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

std::string BlockText(const Message& message) {
  std::string text = "{ ";
  for (const FieldDescriptor* field : FieldsSetIn(message)) {
    for (const Setting& one :
         ValuesOf(message, *field, std::string(field->name()))) {
      absl::StrAppend(&text, one.Line(), " ");
    }
  }
  return text + "}";
}

void AddSettings(const Message& message, const std::string& prefix,
                 std::vector<Setting>& settings) {
  for (const FieldDescriptor* field : FieldsSetIn(message)) {
    const std::string path = absl::StrCat(prefix, field->name());
    if (path == "rule") continue;
    if (field->message_type() != nullptr && !field->is_repeated()) {
      AddSettings(message.GetReflection()->GetMessage(message, field),
                  path + ".", settings);
      continue;
    }
    for (Setting& one : ValuesOf(message, *field, path)) {
      settings.push_back(std::move(one));
    }
  }
}

}  // namespace

std::string Setting::Line() const {
  const size_t dot = path.find('.');
  if (dot == std::string::npos) {
    return absl::StrCat(path, value.starts_with('{') ? " " : ": ", value);
  }
  return absl::StrCat(path.substr(0, dot), " { ",
                      Setting{path.substr(dot + 1), value}.Line(), " }");
}

std::string Setting::LineForLogs() const {
  const size_t cut = path == "env.set" ? value.find(" value: ") : value.npos;
  if (cut == value.npos) return Line();
  return Setting{path, value.substr(0, cut) + " }"}.Line();
}

std::vector<Setting> ValuesOf(const Message& message,
                              const FieldDescriptor& field,
                              const std::string& path) {
  const int count = field.is_repeated()
                        ? message.GetReflection()->FieldSize(message, &field)
                        : 1;
  std::vector<Setting> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) {
    values.push_back(
        {path, ValueText(message, field, i), {&message, field.number(), i}});
  }
  // A map has no order of its own.
  if (field.is_map()) std::ranges::sort(values, {}, &Setting::value);
  return values;
}

std::vector<Setting> ListSettings(const v1::Policy& policy) {
  std::vector<Setting> settings;
  AddSettings(policy, "", settings);
  return settings;
}

v1::Policy GrantsOf(const v1::Rule& rule) {
  v1::Policy grants;
  *grants.mutable_network() = rule.network();
  *grants.mutable_files()->mutable_read() = rule.files().read();
  *grants.mutable_files()->mutable_write() = rule.files().write();
  return grants;
}

std::string Literal(absl::string_view text) {
  std::string escaped = absl::Utf8SafeCEscape(text);
  if (EscapeForDisplay(escaped) != escaped) escaped = absl::CEscape(text);
  // CEscape's \' is right, and hard to read.
  std::string literal = "\"";
  for (size_t i = 0; i < escaped.size(); ++i) {
    if (escaped[i] == '\\') {
      ++i;
      if (escaped[i] != '\'') literal += '\\';
    }
    literal += escaped[i];
  }
  return literal + "\"";
}

std::string ValueText(const Message& message, const FieldDescriptor& field,
                      int index) {
  const auto& in = *message.GetReflection();
  const bool list = field.is_repeated();
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return Literal(list ? in.GetRepeatedString(message, &field, index)
                        : in.GetString(message, &field));
  }
  if (field.message_type() != nullptr) {
    return BlockText(list ? in.GetRepeatedMessage(message, &field, index)
                          : in.GetMessage(message, &field));
  }
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(
      message, &field, list ? index : -1, &text);
  return text;
}

}  // namespace bailiff::loading
