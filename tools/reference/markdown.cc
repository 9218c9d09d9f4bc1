#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tools/reference/reference.h"

namespace bailiff::reference {
namespace {

using google::protobuf::FieldDescriptor;

constexpr absl::string_view kPageStart = R"(# Policy reference

Every setting of a policy. [policy.md](policy.md) is the guide. This page and
[policy.schema.json](policy.schema.json) are generated from the comments in `proto/`, by
`bazel run //tools/reference:reference_test`.
)";

// Outside backticks, a comment's "*" and "|" are plain text.
std::string Escaped(absl::string_view comment) {
  std::string text;
  bool code = false;
  for (const char c : comment) {
    code ^= c == '`';
    if (c == '|' || (!code && absl::StrContains("*<[\\~", c))) text += '\\';
    text += c;
  }
  return text;
}

// With its paragraphs, and its indented lines as code.
std::string Paragraphs(const google::protobuf::SourceLocation& location) {
  std::string text;
  for (const absl::string_view part :
       absl::StrSplit(location.leading_comments, "\n\n", absl::SkipEmpty())) {
    const bool code = absl::StartsWith(part, "  ");
    for (const absl::string_view line :
         absl::StrSplit(code ? std::string(part) : Escaped(part), '\n',
                        absl::SkipEmpty())) {
      absl::StrAppend(&text, code ? "    " : "",
                      absl::StripAsciiWhitespace(line), "\n");
    }
    text += "\n";
  }
  return text;
}

template <typename Type>
std::string Heading(const Type& type) {
  google::protobuf::SourceLocation location;
  type.GetSourceLocation(&location);
  return absl::StrCat("\n## ", type.name(), "\n\n", Paragraphs(location));
}

std::string LinkTo(absl::string_view name) {
  return absl::StrCat("[", name, "](#", absl::AsciiStrToLower(name), ")");
}

std::string TypeInWords(const FieldDescriptor& field) {
  if (field.is_map()) return "map of strings";
  std::string name = "number";
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) name = "string";
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) name = "true or false";
  if (field.message_type() != nullptr)
    name = LinkTo(field.message_type()->name());
  if (field.enum_type() != nullptr) name = LinkTo(field.enum_type()->name());
  return field.is_repeated() ? name + ", repeated" : name;
}

// A comment that stands apart from a field speaks of those that follow it.
std::string RemarksBefore(const FieldDescriptor& field) {
  google::protobuf::SourceLocation location;
  field.GetSourceLocation(&location);
  std::string rows;
  for (std::string remark : location.leading_detached_comments) {
    for (char& c : remark) c = c == '\n' ? ' ' : c;
    absl::RemoveExtraAsciiWhitespace(&remark);
    absl::StrAppend(&rows, "| | | ", Escaped(remark), " |\n");
  }
  return rows;
}

}  // namespace

std::string Markdown(const Types& types) {
  std::string page(kPageStart);
  for (const auto* message : types.messages) {
    absl::StrAppend(&page, Heading(*message),
                    "| Field | Type | Meaning |\n|---|---|---|\n");
    for (int i = 0; i < message->field_count(); ++i) {
      const FieldDescriptor& field = *message->field(i);
      absl::StrAppend(&page, RemarksBefore(field), "| `", field.name(), "` | ",
                      TypeInWords(field), " | ", Escaped(CommentOn(field)),
                      " |\n");
    }
  }
  for (const auto* type : types.enums) {
    absl::StrAppend(&page, Heading(*type), "| Value | Meaning |\n|---|---|\n");
    // The first stands for no value, and a policy cannot use it.
    for (int i = 1; i < type->value_count(); ++i) {
      absl::StrAppend(&page, "| `", type->value(i)->name(), "` | ",
                      Escaped(CommentOn(*type->value(i))), " |\n");
    }
  }
  return page;
}

}  // namespace bailiff::reference
