#include "cli/runner_flags.h"

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/status_macros.h"
#include "cli/approval_prompt.h"
#include "cli/console/console.h"
#include "cli/own_program.h"
#include "policy/default_policy.h"
#include "services/runner/live_resident.h"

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

RunnerFlags::RunnerFlags(Flags& flags, const char* policy_help) {
  flags.Value({"--policy", "POLICY", policy_help}, ReadPathInto(policy_));
  flags.Repeated(
      {"--ceiling", "POLICY", "A policy that the other can only narrow"},
      [this](const std::string& source) {
        ceilings_.push_back(source);
        return absl::OkStatus();
      });
  flags.Switch("--allow-installs",
               "Add builtin:installs: install commands may read from\n"
               "your own package registries",
               allow_installs_);
  flags.Value({"--workspace", "DIR",
               "The folder that commands work in\n"
               "(default: the current folder)"},
              ReadPathInto(workspace_));
}

absl::Status RunnerFlags::SetPolicyText(std::string text) {
  if (policy_) {
    return absl::InvalidArgumentError(
        "the policy is given twice: as text, and by --policy");
  }
  policy_ = "policy";  // Its name in messages.
  policy_text_ = std::move(text);
  return absl::OkStatus();
}

absl::StatusOr<Policy> RunnerFlags::LoadPolicy() const {
  if (loaded_) return *loaded_;
  ASSIGN_OR_RETURN(
      loaded_,
      UnderCeilings(policy_text_ ? Policy::Parse(*policy_text_, policy_source())
                    : policy_    ? Policy::Load(*policy_)
                                 : DefaultPolicy()));
  if (const std::vector<std::string> cut = loaded_->Overruled(); !cut.empty()) {
    Say(absl::StrCat(cut.front(), " goes beyond a ceiling, and is cut back",
                     cut.size() > 1 ? "; bailiff policy show lists more" : ""));
  }
  return *loaded_;
}

absl::StatusOr<Policy> RunnerFlags::UnderCeilings(
    absl::StatusOr<Policy> policy) const {
  if (allow_installs_ && policy.ok()) {
    v1::Policy more;
    more.add_extends("builtin:installs");
    policy = policy->Narrow(more, "--allow-installs");
  }
  for (const std::string& source : ceilings_) {
    RETURN_IF_ERROR(policy.status());
    ASSIGN_OR_RETURN(const Policy ceiling, Policy::Load(source));
    policy = policy->Under(ceiling, source);
  }
  return policy;
}

RunnerOptions RunnerFlags::Options() const {
  return {
      .workspace = workspace_.value_or("."),
      .approve = approver_ ? *approver_
                 : loaded_ ? PromptAtTerminal(*loaded_, policy_source(),
                                              workspace_.value_or("."))
                           : nullptr,
      .diagnostics = [](const absl::Status& status) { Say(status.message()); },
      .prepared_sandboxes = 0,
      .supervisor_program = OwnProgram(),
  };
}

absl::StatusOr<Runner*> RunnerFlags::Open() const {
  if (runner_ != nullptr) return runner_.get();
  ASSIGN_OR_RETURN(const Policy policy, LoadPolicy());
  ASSIGN_OR_RETURN(runner_, Runner::Create(policy, Options()));
  return runner_.get();
}

absl::StatusOr<v1::RunResult> RunnerFlags::Run(const v1::RunRequest& request,
                                               RunOptions options) const {
  ASSIGN_OR_RETURN(const Policy policy, LoadPolicy());
  if (!request.resident().empty()) {
    const RunnerOptions own = Options();
    options.approve = own.approve;
    auto result = RunInLiveResident(policy, own.workspace, request, options);
    if (result) return *std::move(result);
  }
  ASSIGN_OR_RETURN(Runner* const runner, Open());
  return runner->Run(request, std::move(options));
}

// On Linux the sandboxes are taken apart just as well after this program has
// left. On Windows only the runner takes its access entries off the workspace.
RunnerFlags::~RunnerFlags() {
  if (kThisPlatform.cleans_up_at_exit) std::ignore = runner_.release();
}

std::string RunnerFlags::CurrentFolder() const {
  if (!workspace_) return ".";
  const absl::StatusOr<std::string> root =
      RealPath(PathFromUser(*workspace_).value_or(""));
  const absl::StatusOr<std::string> current = CurrentDirectory();
  if (!root.ok() || !current.ok() || !IsWithin(*current, *root)) return ".";
  return std::string(RelativeTo(*current, *root));
}

}  // namespace bailiff::cli
