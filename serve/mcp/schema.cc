#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/json/object.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"
#include "serve/mcp/descriptors.h"
#include "serve/mcp/tools.h"

namespace bailiff::serve::mcp {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

constexpr char kWhatLasts[] =
    " From call to call, `cd`, `export` and `server &` last.";

// Where a tool differs from the method that its comments describe.
constexpr std::pair<absl::string_view, absl::string_view> kRewordings[] = {
    {"bailiff.v1.WaitJobRequest.timeout_ms", "Default 30 s."},
    {"bailiff.v1.WaitForPortRequest.timeout_ms", "Default 30 s."},
    {"bailiff.v1.Limits.timeout_ms", "Default 120 s."},
    {"bailiff.v1.ReadOutputRequest.job_id", ""},
    {"bailiff.v1.ReadOutputRequest.stream", "Default BOTH."},
    {"bailiff.v1.TailRequest.job_id", ""},
    {"bailiff.v1.TailRequest.stream", "Default BOTH."},
    {"bailiff.v1.InteractRequest.wait_for",
     "An RE2 expression to wait for in what appears. The echo of what is typed "
     "does not count. Without it, the wait is for quiet."},
    {"bailiff.v1.ListRequest.page_token", "From the page before."},
    {"bailiff.v1.ReadFileRequest.line_count", "Default as many as fit."},
    {"bailiff.v1.ReadFileRequest.offset", "The byte at which to start."},
    {"bailiff.v1.RunRequest.command", "Shell text."},
    {"bailiff.v1.RunRequest.resident",
     "The sandbox in which `cd`, `export` and servers last. Default the "
     "connection's own. Empty for a fresh one."},
    {"bailiff.v1.StopResidentRequest.name", "Default the connection's own."},
    {"bailiff.v1.WidenResidentRequest.name", "Default the connection's own."},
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

// A tool, as far as it is listed.
struct Listed {
  bool Shows(const FieldDescriptor& field) const {
    return !only || absl::c_linear_search(absl::StrSplit(*only, ' '),
                                          absl::string_view(field.name()));
  }

  const Tool& row;
  std::optional<absl::string_view> only;
};

json::Object OfType(absl::string_view type) {
  return json::Object().Text("type", type);
}

json::Object MessageSchema(const Listed& tool, const Descriptor& type);

json::Object ValueSchema(const Listed& tool, const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
    case FieldDescriptor::CPPTYPE_INT64:
    case FieldDescriptor::CPPTYPE_UINT32:
    case FieldDescriptor::CPPTYPE_UINT64:
      return OfType("integer");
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

json::Object FieldSchema(const Listed& tool, const FieldDescriptor& field) {
  if (field.is_map()) {
    return OfType("object").Nest(
        "additionalProperties",
        ValueSchema(tool, *field.message_type()->map_value()));
  }
  const json::Object value = ValueSchema(tool, field);
  return field.is_repeated() ? OfType("array").Nest("items", value) : value;
}

json::Object PropertiesOf(const Listed& tool, const Descriptor& type) {
  json::Object properties;
  for (const FieldDescriptor* offered : tool.row.Fields(type)) {
    const FieldDescriptor& field = *offered;
    if (!tool.Shows(field)) continue;
    json::Object schema = FieldSchema(tool, field);
    if (const std::string comment = CommentOn(field); !comment.empty()) {
      schema.Text("description", comment);
    }
    properties.Nest(field.json_name(), schema);
  }
  return properties;
}

json::Object MessageSchema(const Listed& tool, const Descriptor& type) {
  return OfType("object")
      .Nest("properties", PropertiesOf(tool, type))
      .Flag("additionalProperties", false);
}

json::Object InputSchema(const Listed& tool, const Descriptor& request) {
  std::vector<std::string> required;
  for (int i = 0; i < request.field_count(); ++i) {
    if (tool.row.Requires(*request.field(i))) {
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

std::string DescribeTools(std::span<const Tool* const> tools, Listing listing,
                          bool commands_reach_network, bool has_resident) {
  google::protobuf::FileDescriptorSet files;
  files.ParseFromString(std::string(ServiceDescriptors()));
  google::protobuf::DescriptorPool pool;
  for (const auto& file : files.file()) pool.BuildFile(file);

  std::vector<std::string> described;
  for (const Tool* tool : tools) {
    const Listed listed{
        *tool, listing == Listing::kCore ? CoreFields(*tool) : std::nullopt};
    if (listing == Listing::kCore && !listed.only) continue;
    const auto* method = pool.FindMethodByName(
        absl::StrCat("bailiff.v1.Bailiff.", tool->method));
    described.push_back(
        json::Object()
            .Text("name", tool->name)
            .Text("description",
                  absl::StrCat(
                      tool->description,
                      has_resident && tool->method == "Run" ? kWhatLasts : ""))
            .Nest("inputSchema", InputSchema(listed, *method->input_type()))
            .Nest("annotations",
                  Annotations(tool->effect, commands_reach_network))
            .Print());
  }
  return json::Array(described);
}

}  // namespace bailiff::serve::mcp
