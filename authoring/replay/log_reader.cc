#include "authoring/replay/log_reader.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/json/read.h"
#include "base/json/value.h"
#include "base/status_macros.h"
#include "runner/audit/writer.h"

namespace bailiff::audit {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// The longest request that is kept, with every byte as an escape.
constexpr size_t kMostLineBytes = size_t{32} << 20;

void DropUnknown(const Descriptor& type, json::Value& object);

// False if all of it is unknown.
bool KeepKnown(const FieldDescriptor& field, json::Value& value) {
  if (value.type == json::Value::kArray) {
    std::vector<json::Value> known;
    for (json::Value& element : value.children) {
      if (KeepKnown(field, element)) known.push_back(std::move(element));
    }
    value.children = std::move(known);
  } else if (field.enum_type() != nullptr &&
             value.type == json::Value::kString) {
    return field.enum_type()->FindValueByName(
               absl::AsciiStrToUpper(value.text)) != nullptr;
  } else if (field.message_type() != nullptr && !field.is_map()) {
    DropUnknown(*field.message_type(), value);
  }
  return true;
}

void DropUnknown(const Descriptor& type, json::Value& object) {
  std::vector<json::Value> known;
  for (json::Value& member : object.children) {
    const FieldDescriptor* field = json::FindField(type, member.name);
    if (field != nullptr && KeepKnown(*field, member)) {
      known.push_back(std::move(member));
    }
  }
  object.children = std::move(known);
}

}  // namespace

absl::StatusOr<v1::AuditRecord> ParseRecord(absl::string_view line) {
  json::Value document;
  RETURN_IF_ERROR(json::Parse(line, document));
  const json::Value* version = document.Find("version");
  if (version == nullptr || version->type != json::Value::kNumber ||
      document.Find("event") == nullptr) {
    return absl::InvalidArgumentError("it is no line of an audit log");
  }
  if (version->text != absl::StrCat(kLogVersion)) {
    return absl::InvalidArgumentError(
        absl::StrCat("it has version ", version->text.substr(0, 20),
                     ", and this release reads version ", kLogVersion));
  }
  DropUnknown(*v1::AuditRecord::descriptor(), document);
  v1::AuditRecord record;
  RETURN_IF_ERROR(json::ReadMessage(document, "record", record));
  return record;
}

absl::Status ReadLog(
    Handle::Native log,
    absl::FunctionRef<void(uint64_t, const absl::StatusOr<v1::AuditRecord>&)>
        take) {
  std::vector<char> buffer(size_t{64} << 10);
  std::string line;
  uint64_t number = 1;
  const auto finish_line = [&] {
    if (!absl::StripAsciiWhitespace(line).empty())
      take(number, ParseRecord(line));
    line.clear();
    ++number;
  };
  while (line.size() <= kMostLineBytes) {
    ASSIGN_OR_RETURN(const size_t size, ReadSome(log, buffer));
    if (size == 0) {
      finish_line();
      return absl::OkStatus();
    }
    absl::string_view rest(buffer.data(), size);
    for (size_t end = 0; (end = rest.find('\n')) != absl::string_view::npos;) {
      absl::StrAppend(&line, rest.substr(0, end));
      finish_line();
      rest.remove_prefix(end + 1);
    }
    absl::StrAppend(&line, rest);
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "line ", number, " is longer than 32 MiB, so this is no audit log"));
}

}  // namespace bailiff::audit
