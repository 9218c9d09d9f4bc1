#include "serve/narrowing.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "google/protobuf/descriptor.h"

namespace bailiff::serve {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

enum class Permitted : uint8_t {
  kAnyValue,
  kAskOrDeny,
  // The same, and no milder than the server's.
  kStricter,
  kTrue,
  kFalse,
  kLower,
  // The same, where 0 means no limit.
  kLowerNonZero,
};

struct NarrowingField {
  absl::string_view path;
  Permitted permitted;
};

constexpr NarrowingField kNarrowingFields[] = {
    {"version", Permitted::kAnyValue},
    {"rule.id", Permitted::kAnyValue},
    {"rule.verdict", Permitted::kAskOrDeny},
    {"rule.program", Permitted::kAnyValue},
    {"rule.subcommand", Permitted::kAnyValue},
    {"rule.forbid_flag", Permitted::kAnyValue},
    {"rule.args_match", Permitted::kAnyValue},
    {"rule.require_flag", Permitted::kAnyValue},
    {"rule.forbid_global_flag", Permitted::kAnyValue},
    {"rule.global_flag", Permitted::kAnyValue},
    {"rule.argv_match", Permitted::kAnyValue},
    {"rule.reason", Permitted::kAnyValue},
    {"rule.matches", Permitted::kAnyValue},
    {"rule.rejects", Permitted::kAnyValue},
    {"file_change_verdict", Permitted::kStricter},
    {"redact.secret_variables", Permitted::kTrue},
    {"redact.known_shapes", Permitted::kTrue},
    {"redact.variable", Permitted::kAnyValue},
    {"files.hide", Permitted::kAnyValue},
    {"files.protect", Permitted::kAnyValue},
    {"files.keep_private_folders", Permitted::kFalse},
    {"files.enclosing_repository", Permitted::kFalse},
    {"network.deny_host", Permitted::kAnyValue},
    {"limits.timeout_ms", Permitted::kLower},
    {"limits.max_timeout_ms", Permitted::kLower},
    {"limits.keep_output_bytes", Permitted::kLower},
    {"limits.max_output_bytes", Permitted::kLower},
    {"limits.grace_ms", Permitted::kLower},
    {"limits.launch_timeout_ms", Permitted::kLower},
    {"limits.listener_timeout_ms", Permitted::kLower},
    {"limits.approval_timeout_ms", Permitted::kLower},
    {"limits.memory_bytes", Permitted::kLowerNonZero},
    {"limits.processes", Permitted::kLowerNonZero},
    {"limits.cpu_time_ms", Permitted::kLowerNonZero},
    {"limits.file_size_bytes", Permitted::kLowerNonZero},
    {"limits.open_files", Permitted::kLowerNonZero},
    {"limits.temp_bytes", Permitted::kLowerNonZero},
    {"jobs.max_running", Permitted::kLower},
    {"jobs.timeout_ms", Permitted::kLower},
    {"jobs.max_output_bytes", Permitted::kLower},
};

absl::Status Widens(absl::string_view path, absl::string_view rule) {
  return absl::PermissionDeniedError(absl::StrCat(
      "a client's policy may only narrow the server's, so ", path, " ", rule));
}

uint64_t NumberIn(const Message& message, const FieldDescriptor& field) {
  return field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32
             ? message.GetReflection()->GetUInt32(message, &field)
             : message.GetReflection()->GetUInt64(message, &field);
}

absl::Status CheckValue(const Message& added, const Message& server,
                        const FieldDescriptor& field,
                        const NarrowingField& entry) {
  const auto& reflection = *added.GetReflection();
  if (entry.permitted == Permitted::kAnyValue) return absl::OkStatus();
  if (entry.permitted == Permitted::kTrue ||
      entry.permitted == Permitted::kFalse) {
    const bool wanted = entry.permitted == Permitted::kTrue;
    return reflection.GetBool(added, &field) == wanted
               ? absl::OkStatus()
               : Widens(entry.path, wanted ? "must be true" : "must be false");
  }
  if (entry.permitted == Permitted::kAskOrDeny ||
      entry.permitted == Permitted::kStricter) {
    const int verdict = reflection.GetEnumValue(added, &field);
    if (entry.permitted == Permitted::kStricter && verdict != v1::DENY &&
        reflection.GetEnumValue(server, &field) == v1::DENY) {
      return Widens(entry.path, "must be DENY");
    }
    if (verdict == v1::ASK || verdict == v1::DENY) return absl::OkStatus();
    return Widens(entry.path, "must be ASK or DENY");
  }
  const uint64_t value = NumberIn(added, field);
  const uint64_t most = NumberIn(server, field);
  const bool zero_is_no_limit = entry.permitted == Permitted::kLowerNonZero;
  if (zero_is_no_limit && most == 0) return absl::OkStatus();
  if (value <= most && (value > 0 || !zero_is_no_limit))
    return absl::OkStatus();
  return Widens(
      entry.path,
      absl::StrCat("must be from ", zero_is_no_limit ? 1 : 0, " to ", most));
}

absl::Status CheckFields(const Message& added, const Message& server,
                         const std::string& prefix);

absl::Status CheckInnerFields(const Message& added, const Message& server,
                              const FieldDescriptor& field,
                              const std::string& path) {
  const auto& reflection = *added.GetReflection();
  const std::string prefix = path + ".";
  if (std::ranges::none_of(kNarrowingFields, [&](const NarrowingField& entry) {
        return absl::StartsWith(entry.path, prefix);
      })) {
    return Widens(path, "cannot be set");
  }
  if (!field.is_repeated()) {
    return CheckFields(reflection.GetMessage(added, &field),
                       reflection.GetMessage(server, &field), prefix);
  }
  for (int i = 0; i < reflection.FieldSize(added, &field); ++i) {
    // A list's element has no counterpart, and holds no limits to compare.
    const Message& element = reflection.GetRepeatedMessage(added, &field, i);
    RETURN_IF_ERROR(CheckFields(element, element, prefix));
  }
  return absl::OkStatus();
}

absl::Status CheckFields(const Message& added, const Message& server,
                         const std::string& prefix) {
  std::vector<const FieldDescriptor*> fields;
  added.GetReflection()->ListFields(added, &fields);
  for (const FieldDescriptor* field : fields) {
    const std::string path = absl::StrCat(prefix, field->name());
    if (field->message_type() != nullptr) {
      RETURN_IF_ERROR(CheckInnerFields(added, server, *field, path));
      continue;
    }
    const auto* entry =
        std::ranges::find(kNarrowingFields, path, &NarrowingField::path);
    if (entry == std::end(kNarrowingFields))
      return Widens(path, "cannot be set");
    RETURN_IF_ERROR(CheckValue(added, server, *field, *entry));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckOnlyNarrows(const v1::Policy& added,
                              const v1::Policy& server) {
  return CheckFields(added, server, "");
}

}  // namespace bailiff::serve
