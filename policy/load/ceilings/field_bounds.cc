#include "policy/load/ceilings/field_bounds.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "policy/load/ceilings/grant_cover.h"

namespace bailiff::loading {
namespace {

constexpr FieldBound ForClients(absl::string_view path, Bounding bounding) {
  return {.path = path, .bounding = bounding, .for_clients = true};
}

// A client's rule may say which commands it is about, and may grant nothing.
constexpr absl::string_view kRuleFieldsForClients =
    "id verdict program subcommand forbid_flag args_match require_flag "
    "forbid_global_flag global_flag argv_match reason matches rejects";

constexpr FieldBound kFieldBounds[] = {
    ForClients("version", Bounding::kElsewhere),
    {"default_verdict", Bounding::kElsewhere},
    ForClients("rule", Bounding::kElsewhere),
    ForClients("file_change_verdict", Bounding::kHigher),
    {"files.read", Bounding::kCovered, PathCovers},
    {"files.write", Bounding::kCovered, PathCovers},
    {"files.socket", Bounding::kCovered},
    ForClients("files.hide", Bounding::kBoth),
    ForClients("files.protect", Bounding::kBoth),
    {"files.read_only_workspace", Bounding::kHigher},
    {"files.toolchains", Bounding::kLower},
    {"files.persistent_home", Bounding::kLower},
    ForClients("files.keep_private_folders", Bounding::kLower),
    ForClients("files.enclosing_repository", Bounding::kLower),
    {"network.allow_host", Bounding::kCovered, HostCovers},
    ForClients("network.deny_host", Bounding::kBoth),
    {"network.unlisted_host", Bounding::kHigher},
    {"network.listen_port", Bounding::kCovered},
    {"network.publish", Bounding::kCovered},
    {"network.connect_port", Bounding::kCovered},
    {"network.share_host_network", Bounding::kLower},
    {"network.allow_request", Bounding::kCovered},
    {"network.credential", Bounding::kCovered},
    {"env.pass", Bounding::kCovered, NameCovers},
    {"env.set", Bounding::kElsewhere},
    {"env.allow_set", Bounding::kCovered, NameCovers},
    ForClients("limits.memory_bytes", Bounding::kLowerUnlessZero),
    ForClients("limits.processes", Bounding::kLowerUnlessZero),
    ForClients("limits.cpu_time_ms", Bounding::kLowerUnlessZero),
    ForClients("limits.file_size_bytes", Bounding::kLowerUnlessZero),
    ForClients("limits.open_files", Bounding::kLowerUnlessZero),
    ForClients("limits.temp_bytes", Bounding::kLowerUnlessZero),
    ForClients("limits.timeout_ms", Bounding::kLower),
    ForClients("limits.max_timeout_ms", Bounding::kLower),
    ForClients("limits.keep_output_bytes", Bounding::kLower),
    ForClients("limits.max_output_bytes", Bounding::kLower),
    ForClients("limits.grace_ms", Bounding::kLower),
    ForClients("limits.launch_timeout_ms", Bounding::kLower),
    ForClients("limits.listener_timeout_ms", Bounding::kLower),
    ForClients("limits.approval_timeout_ms", Bounding::kLower),
    {"sandbox.minimum", Bounding::kHigher},
    {"sandbox.maximum", Bounding::kHigher},
    {"sandbox.require", Bounding::kBoth},
    {"sandbox.allow_syscall", Bounding::kCovered},
    {"sandbox.allow_debuggers", Bounding::kLower},
    {"sandbox.allow_browsers", Bounding::kLower},
    {"arguments.max_count", Bounding::kLowerIfSet},
    {"arguments.max_bytes", Bounding::kLowerIfSet},
    {"arguments.forbid_options", Bounding::kHigher},
    {"arguments.forbid_newlines", Bounding::kHigher},
    {"pin", Bounding::kBoth},
    {"shell.allow", Bounding::kElsewhere},
    {"shell.default_shell", Bounding::kElsewhere},
    {"packages.install_scripts", Bounding::kCovered, PackageCovers},
    {"packages.fetch", Bounding::kCovered, PackageCovers},
    {"packages.allow_setting", Bounding::kCovered},
    {"packages.install", Bounding::kCovered},
    ForClients("jobs.max_running", Bounding::kLower),
    ForClients("jobs.timeout_ms", Bounding::kLower),
    ForClients("jobs.resident_idle_ms", Bounding::kLower),
    ForClients("jobs.max_output_bytes", Bounding::kLower),
    {"jobs.keep_jobs", Bounding::kLower},
    {"jobs.keep_bytes", Bounding::kLower},
    ForClients("git.sign_commits", Bounding::kLower),
    {"undo.enabled", Bounding::kHigher},
    {"undo.keep_bytes", Bounding::kLowerIfSet},
    {"undo.keep_ms", Bounding::kLowerIfSet},
    {"undo.max_copy_bytes", Bounding::kLowerIfSet},
    {"undo.rebuilt_folder", Bounding::kCovered},
    ForClients("redact.secret_variables", Bounding::kHigher),
    ForClients("redact.known_shapes", Bounding::kHigher),
    ForClients("redact.variable", Bounding::kBoth),
};

}  // namespace

FieldBound BoundOfField(absl::string_view path) {
  for (const FieldBound& line : kFieldBounds) {
    if (line.path == path) return line;
  }
  return {path, Bounding::kCeilings};
}

bool IsForClients(absl::string_view path) {
  if (absl::ConsumePrefix(&path, "rule.")) {
    return HasWord(kRuleFieldsForClients, path);
  }
  const std::string block = absl::StrCat(path, ".");
  return std::ranges::any_of(kFieldBounds, [&](const FieldBound& line) {
    return line.for_clients &&
           (line.path == path || absl::StartsWith(line.path, block));
  });
}

uint64_t RankOf(const google::protobuf::Message& message,
                const google::protobuf::FieldDescriptor& field,
                Bounding bounding) {
  const auto& in = *message.GetReflection();
  if (field.enum_type() != nullptr) return in.GetEnumValue(message, &field);
  if (field.cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_BOOL) {
    return in.GetBool(message, &field) ? 1 : 0;
  }
  const uint64_t number =
      field.cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_UINT32
          ? in.GetUInt32(message, &field)
          : in.GetUInt64(message, &field);
  const bool unlimited =
      bounding == Bounding::kLowerIfSet
          ? !in.HasField(message, &field)
          : bounding == Bounding::kLowerUnlessZero && number == 0;
  return unlimited ? UINT64_MAX : number;
}

}  // namespace bailiff::loading
