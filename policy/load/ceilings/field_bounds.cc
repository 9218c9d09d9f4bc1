#include "policy/load/ceilings/field_bounds.h"

#include "policy/load/ceilings/grant_cover.h"

namespace bailiff::loading {
namespace {

constexpr FieldBound kFieldBounds[] = {
    {"version", Bounding::kElsewhere},
    {"default_verdict", Bounding::kElsewhere},
    {"rule", Bounding::kElsewhere},
    {"file_change_verdict", Bounding::kHigher},
    {"files.read", Bounding::kCovered, PathCovers},
    {"files.write", Bounding::kCovered, PathCovers},
    {"files.socket", Bounding::kCovered},
    {"files.hide", Bounding::kBoth},
    {"files.protect", Bounding::kBoth},
    {"files.read_only_workspace", Bounding::kHigher},
    {"files.toolchains", Bounding::kLower},
    {"files.persistent_home", Bounding::kLower},
    {"files.keep_private_folders", Bounding::kLower},
    {"files.enclosing_repository", Bounding::kLower},
    {"network.allow_host", Bounding::kCovered, HostCovers},
    {"network.deny_host", Bounding::kBoth},
    {"network.unlisted_host", Bounding::kHigher},
    {"network.listen_port", Bounding::kCovered},
    {"network.publish", Bounding::kCovered},
    {"network.connect_port", Bounding::kCovered},
    {"network.share_host_network", Bounding::kLower},
    {"env.pass", Bounding::kCovered, NameCovers},
    {"env.set", Bounding::kElsewhere},
    {"env.allow_set", Bounding::kCovered, NameCovers},
    {"limits.memory_bytes", Bounding::kLowerUnlessZero},
    {"limits.processes", Bounding::kLowerUnlessZero},
    {"limits.cpu_time_ms", Bounding::kLowerUnlessZero},
    {"limits.file_size_bytes", Bounding::kLowerUnlessZero},
    {"limits.open_files", Bounding::kLowerUnlessZero},
    {"limits.temp_bytes", Bounding::kLowerUnlessZero},
    {"limits.timeout_ms", Bounding::kLower},
    {"limits.max_timeout_ms", Bounding::kLower},
    {"limits.keep_output_bytes", Bounding::kLower},
    {"limits.max_output_bytes", Bounding::kLower},
    {"limits.grace_ms", Bounding::kLower},
    {"limits.launch_timeout_ms", Bounding::kLower},
    {"limits.listener_timeout_ms", Bounding::kLower},
    {"limits.approval_timeout_ms", Bounding::kLower},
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
    {"jobs.max_running", Bounding::kLower},
    {"jobs.timeout_ms", Bounding::kLower},
    {"jobs.max_output_bytes", Bounding::kLower},
    {"jobs.keep_jobs", Bounding::kLower},
    {"jobs.keep_bytes", Bounding::kLower},
    {"redact.secret_variables", Bounding::kHigher},
    {"redact.known_shapes", Bounding::kHigher},
    {"redact.variable", Bounding::kBoth},
};

}  // namespace

FieldBound BoundOfField(absl::string_view path) {
  for (const FieldBound& line : kFieldBounds) {
    if (line.path == path) return line;
  }
  return {path, Bounding::kCeilings};
}

}  // namespace bailiff::loading
