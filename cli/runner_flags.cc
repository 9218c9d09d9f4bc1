#include "cli/runner_flags.h"

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "cli/console.h"

namespace bailiff::cli {
namespace {

// An unset shell variable must not stand for a default.
Flags::Reader ReadPathInto(std::optional<std::string>& target) {
  return [&target](const std::string& value) {
    target = value;
    return value.empty() ? absl::InvalidArgumentError("its value is empty")
                         : absl::OkStatus();
  };
}

}  // namespace

RunnerFlags::RunnerFlags(Flags& flags) {
  flags.Value({"--policy", "POLICY",
               "A policy file, builtin:read-only or builtin:dev\n"
               "(default: builtin:dev)"},
              ReadPathInto(policy_));
  flags.Value({"--workspace", "DIR",
               "The folder that commands work in\n"
               "(default: the current folder)"},
              ReadPathInto(workspace_));
}

absl::StatusOr<Policy> RunnerFlags::LoadPolicy() const {
  ASSIGN_OR_RETURN(const Policy policy, Policy::Load(policy_source()));
  return uses_default_policy() ? policy.WithMinimumLevel(v1::REDUCED) : policy;
}

RunnerOptions RunnerFlags::Options() const {
  return {
      .workspace = workspace_.value_or("."),
      .diagnostics = [](const absl::Status& status) { Say(status.message()); },
      .prepared_sandboxes = 0,
  };
}

absl::StatusOr<Runner*> RunnerFlags::Open() const {
  ASSIGN_OR_RETURN(const Policy policy, LoadPolicy());
  ASSIGN_OR_RETURN(std::unique_ptr<Runner> runner,
                   Runner::Create(policy, Options()));
  return runner.release();
}

std::string RunnerFlags::CurrentFolder() const {
  if (!workspace_) return ".";
  const absl::StatusOr<std::string> root = RealPath(*workspace_);
  const absl::StatusOr<std::string> current = CurrentDirectory();
  if (!root.ok() || !current.ok() || !IsWithin(*current, *root)) return ".";
  return std::string(RelativeTo(*current, *root));
}

}  // namespace bailiff::cli
