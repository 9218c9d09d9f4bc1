#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json/print.h"
#include "tools/reference/reference.h"

namespace bailiff::reference {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// What the loader requires and a proto cannot say.
constexpr std::pair<absl::string_view, absl::string_view> kRequired[] = {
    {"Policy", R"("version")"},
    {"Rule", R"("verdict", "program")"},
    {"Pin", R"("program", "sha256")"},
    {"Wrapper", R"("program")"},
    {"PortMapping", R"("inside")"}};

std::string InQuotes(absl::string_view text) {
  std::string quoted;
  json::AppendString(text, quoted);
  return quoted;
}

// These return the members of a schema, without its braces.
std::string ValueSchema(const FieldDescriptor& field) {
  if (field.full_name() == "bailiff.v1.Policy.version") return R"("const": 1)";
  if (field.message_type() != nullptr || field.enum_type() != nullptr) {
    return absl::StrCat(R"("allOf": [{"$ref": "#/definitions/)",
                        field.message_type() != nullptr
                            ? field.message_type()->name()
                            : field.enum_type()->name(),
                        "\"}]");
  }
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return R"("type": "string")";
    case FieldDescriptor::CPPTYPE_BOOL:
      return R"("type": "boolean")";
    case FieldDescriptor::CPPTYPE_UINT64:
      // Protobuf's own printers put these in quotes.
      return R"("type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$")";
    default:
      return R"("type": "integer", "minimum": 0, "maximum": 4294967295)";
  }
}

std::string FieldSchema(const FieldDescriptor& field) {
  if (field.is_map()) {
    return R"("type": "object", "additionalProperties": {"type": "string"})";
  }
  const std::string value = ValueSchema(field);
  if (!field.is_repeated()) return value;
  // One value needs no brackets.
  return absl::StrCat(R"("anyOf": [{"type": "array", "items": {)", value,
                      "}}, {", value, "}]");
}

std::string MessageSchema(const Descriptor& message, bool top,
                          const std::string& indent) {
  std::vector<std::string> properties;
  if (top) properties.emplace_back(R"("$schema": {"type": "string"})");
  const std::string here =
      top ? "#" : absl::StrCat("#/definitions/", message.name());
  for (int i = 0; i < message.field_count(); ++i) {
    const FieldDescriptor& field = *message.field(i);
    properties.push_back(absl::StrCat(
        InQuotes(field.name()), ": {\"description\": ",
        InQuotes(CommentOn(field)), ", ", FieldSchema(field), "}"));
    if (field.json_name() == field.name()) continue;
    // Accepted too, but editors that know the keyword offer only the first.
    properties.push_back(
        absl::StrCat(InQuotes(field.json_name()),
                     R"(: {"doNotSuggest": true, "allOf": [{"$ref": ")", here,
                     "/properties/", field.name(), "\"}]}"));
  }
  std::string text = absl::StrCat(
      indent, "\"description\": ", InQuotes(CommentOn(message)), ",\n", indent,
      "\"type\": \"object\",\n", indent, "\"additionalProperties\": false,\n");
  for (const auto& [name, fields] : kRequired) {
    if (name == message.name()) {
      absl::StrAppend(&text, indent, "\"required\": [", fields, "],\n");
    }
  }
  return absl::StrCat(text, indent, "\"properties\": {\n", indent, "  ",
                      absl::StrJoin(properties, ",\n  " + indent), "\n", indent,
                      "}");
}

}  // namespace

std::string JsonSchema(const Types& types) {
  std::vector<std::string> definitions;
  for (size_t i = 1; i < types.messages.size(); ++i) {
    const Descriptor& message = *types.messages[i];
    definitions.push_back(
        absl::StrCat("    ", InQuotes(message.name()), ": {\n",
                     MessageSchema(message, false, "      "), "\n    }"));
  }
  for (const auto* type : types.enums) {
    std::vector<std::string> names;
    for (int i = 1; i < type->value_count(); ++i) {
      names.push_back(InQuotes(type->value(i)->name()));
    }
    definitions.push_back(absl::StrCat("    ", InQuotes(type->name()),
                                       ": {\"enum\": [",
                                       absl::StrJoin(names, ", "), "]}"));
  }
  return absl::StrCat(
      "{\n  \"$schema\": \"http://json-schema.org/draft-07/schema#\",\n"
      "  \"title\": \"Bailiff policy\",\n",
      MessageSchema(*types.messages[0], true, "  "),
      ",\n  \"definitions\": {\n", absl::StrJoin(definitions, ",\n"),
      "\n  }\n}\n");
}

}  // namespace bailiff::reference
