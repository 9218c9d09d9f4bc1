#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/json/object.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"
#include "serve/mcp/descriptors.h"
#include "serve/mcp/tools.h"

namespace bailiff::serve::mcp {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Where a tool differs from the method that its comments describe.
constexpr std::pair<absl::string_view, absl::string_view> kRewordings[] = {
    {"bailiff.v1.WaitJobRequest.timeout_ms", "Default 30 s."},
    {"bailiff.v1.WaitForPortRequest.timeout_ms", "Default 30 s."},
    {"bailiff.v1.RunRequest.stdin_bytes", "Text for the command to read."},
    {"bailiff.v1.WriteInputRequest.data", "Text, up to 1 MiB."},
    {"bailiff.v1.StartJobRequest.terminal", "The terminal's size."},
};

// On one line, and with fields' names as the schema spells them.
std::string CommentOn(const FieldDescriptor& field) {
  for (const auto& [name, words] : kRewordings) {
    if (name == field.full_name()) return std::string(words);
  }
  if (field.name() == "max_bytes" || field.name() == "page_size") {
    return "Default, and at most, what fits in one result.";
  }
  google::protobuf::SourceLocation source;
  field.GetSourceLocation(&source);
  std::string comment;
  bool quoted = false;
  bool capital = false;
  for (const char letter : source.leading_comments) {
    quoted = quoted != (letter == '`');
    if (quoted && letter == '_') {
      capital = true;
    } else if (letter != '\n') {
      comment +=
          std::exchange(capital, false) ? absl::ascii_toupper(letter) : letter;
    }
  }
  return std::string(absl::StripAsciiWhitespace(comment));
}

json::Object OfType(absl::string_view type) {
  return json::Object().Text("type", type);
}

json::Object MessageSchema(const Tool& tool, const Descriptor& type);

json::Object ValueSchema(const Tool& tool, const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
    case FieldDescriptor::CPPTYPE_INT64:
      return OfType("integer");
    case FieldDescriptor::CPPTYPE_UINT32:
    case FieldDescriptor::CPPTYPE_UINT64:
      return OfType("integer").Raw("minimum", "0");
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_FLOAT:
      return OfType("number");
    case FieldDescriptor::CPPTYPE_BOOL:
      return OfType("boolean");
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return MessageSchema(tool, *field.message_type());
    case FieldDescriptor::CPPTYPE_ENUM: {
      std::vector<std::string> names;
      // The first value means "unset".
      for (int i = 1; i < field.enum_type()->value_count(); ++i) {
        names.push_back(json::Quote(field.enum_type()->value(i)->name()));
      }
      return OfType("string").Raw("enum", json::Array(names));
    }
    default:
      return OfType("string");
  }
}

json::Object FieldSchema(const Tool& tool, const FieldDescriptor& field) {
  if (field.is_map()) {
    return OfType("object").Nest(
        "additionalProperties",
        ValueSchema(tool, *field.message_type()->map_value()));
  }
  const json::Object value = ValueSchema(tool, field);
  return field.is_repeated() ? OfType("array").Nest("items", value) : value;
}

json::Object PropertiesOf(const Tool& tool, const Descriptor& type) {
  json::Object properties;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (!tool.Offers(field)) continue;
    json::Object schema = FieldSchema(tool, field);
    if (const std::string comment = CommentOn(field); !comment.empty()) {
      schema.Text("description", comment);
    }
    properties.Nest(field.json_name(), schema);
  }
  return properties;
}

json::Object MessageSchema(const Tool& tool, const Descriptor& type) {
  return OfType("object")
      .Nest("properties", PropertiesOf(tool, type))
      .Flag("additionalProperties", false);
}

json::Object InputSchema(const Tool& tool, const Descriptor& request) {
  std::vector<std::string> required;
  for (int i = 0; i < request.field_count(); ++i) {
    if (tool.Requires(*request.field(i))) {
      required.push_back(json::Quote(request.field(i)->json_name()));
    }
  }
  json::Object schema = MessageSchema(tool, request);
  if (!required.empty()) schema.Raw("required", json::Array(required));
  return schema;
}

json::Object Annotations(Effect effect, bool commands_reach_network) {
  return json::Object()
      .Flag("readOnlyHint", effect == Effect::kReads)
      .Flag("destructiveHint", effect >= Effect::kDestroys)
      .Flag("openWorldHint",
            effect == Effect::kCommands && commands_reach_network);
}

}  // namespace

std::string DescribeTools(std::span<const Tool* const> tools,
                          bool commands_reach_network) {
  google::protobuf::FileDescriptorSet files;
  files.ParseFromString(std::string(ServiceDescriptors()));
  google::protobuf::DescriptorPool pool;
  for (const auto& file : files.file()) pool.BuildFile(file);

  std::vector<std::string> described;
  for (const Tool* tool : tools) {
    const auto* method = pool.FindMethodByName(
        absl::StrCat("bailiff.v1.Bailiff.", tool->method));
    described.push_back(
        json::Object()
            .Text("name", tool->name)
            .Text("description", tool->description)
            .Nest("inputSchema", InputSchema(*tool, *method->input_type()))
            .Nest("annotations",
                  Annotations(tool->effect, commands_reach_network))
            .Print());
  }
  return json::Array(described);
}

}  // namespace bailiff::serve::mcp
