#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "agents/setup/liveness.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"
#include "policy/network/network_settings.h"

namespace bailiff::cli {
namespace {

constexpr char kDoctorFooter[] =
    R"(Each feature is found by trying it.
Exit status: 0 if this machine gives what the policy requires, else 125.)";

std::string RenderFeatures(
    absl::string_view heading,
    const google::protobuf::RepeatedPtrField<v1::Feature>& features) {
  std::string text = absl::StrCat("\n", heading, ":\n");
  for (const v1::Feature& feature : features) {
    const std::string line = absl::StrFormat(
        "  %-3s  %-26s %s", feature.available() ? "yes" : "no",
        EscapeForDisplay(feature.name()), EscapeForDisplay(feature.detail()));
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
    if (!feature.mend().empty()) {
      absl::StrAppend(
          &text, "       To mend it: ", EscapeForDisplay(feature.mend()), "\n");
    }
  }
  return text;
}

std::string RenderSystem(const v1::SystemReport& report) {
  const v1::Guarantees& guarantees = report.guarantees();
  std::string text = absl::StrCat(
      "bailiff ", report.version(), " on ", EscapeForDisplay(report.platform()),
      "\nSandbox level: ",
      guarantees.level() == v1::LEVEL_UNSPECIFIED
          ? "unknown"
          : v1::Level_Name(guarantees.level()),
      "\n", RenderFeatures("Features", report.features()),
      RenderFeatures("Shells", report.shells()), "\nGuarantees:\n");
  for (const int guarantee : guarantees.in_force()) {
    absl::StrAppend(&text, "  yes  ", v1::Guarantee_Name(guarantee), "\n");
  }
  for (const int guarantee : guarantees.missing()) {
    absl::StrAppend(&text, "  no   ", v1::Guarantee_Name(guarantee), "\n");
  }
  return text;
}

google::protobuf::RepeatedPtrField<v1::Feature> ReportHooks(
    const std::string& workspace) {
  google::protobuf::RepeatedPtrField<v1::Feature> hooks;
  if (!kThisPlatform.has_mounts) return hooks;
  for (const agents::Agent& agent : agents::AllAgents()) {
    *hooks.Add() = agents::ReportHook(agent, Host::Current(),
                                      RealPath(workspace).value_or(""));
  }
  return hooks;
}

absl::Status CheckRequirements(const v1::SandboxPolicy& required,
                               const v1::Guarantees& given) {
  if (given.level() == v1::LEVEL_UNSPECIFIED) {
    return absl::FailedPreconditionError("no command can start here");
  }
  if (given.level() < required.minimum()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the policy requires the level ", v1::Level_Name(required.minimum()),
        ", and this machine gives ", v1::Level_Name(given.level())));
  }
  for (const int guarantee : required.require()) {
    if (std::ranges::count(given.in_force(), guarantee) == 0) {
      return absl::FailedPreconditionError(
          absl::StrCat("the policy requires ", v1::Guarantee_Name(guarantee),
                       ", which this machine cannot give"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckWorksBelowFull(const v1::Policy& policy,
                                 const v1::Guarantees& given) {
  const v1::FilePolicy& files = policy.files();
  if (!files.root_image().empty() || files.persistent_home()) {
    return absl::FailedPreconditionError(
        "files.root_image and files.persistent_home need the FULL level");
  }
  return CheckEnforceableOnHostNetwork(
      policy.network(),
      std::ranges::count(given.in_force(), v1::CHANGES_JUDGED) > 0);
}

absl::StatusOr<std::unique_ptr<Runner>> OpenForReport(
    const Policy& policy, const RunnerFlags& where) {
  // The report matters most on a machine that falls short.
  const Policy any_level = policy.WithMinimumLevel(v1::NONE);
  RunnerOptions options = where.Options();
  auto runner = Runner::Create(any_level, options);
  if (runner.ok() || where.names_workspace()) return runner;
  // The current folder may be one, such as "/", that cannot be a workspace.
  std::error_code error;
  options.workspace = std::filesystem::temp_directory_path(error).string();
  if (error) return runner;
  return Runner::Create(any_level, std::move(options));
}

}  // namespace

absl::StatusOr<int> DoctorCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", kDoctorFooter);
  RunnerFlags where(flags);
  bool json = false;
  flags.Switch("--json", "Print the report as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const Policy policy, where.LoadPolicy());
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                   OpenForReport(policy, where));
  v1::SystemReport report = runner->SystemInfo();
  const auto hooks = ReportHooks(where.Options().workspace);
  if (json) report.mutable_features()->MergeFrom(hooks);
  RETURN_IF_ERROR(
      json ? PrintJson(report)
           : Print(RenderSystem(report) +
                   (hooks.empty() ? "" : RenderFeatures("Agents", hooks))));
  RETURN_IF_ERROR(
      CheckRequirements(policy.settings().sandbox(), report.guarantees()));
  if (report.guarantees().level() != v1::FULL) {
    RETURN_IF_ERROR(
        CheckWorksBelowFull(policy.settings(), report.guarantees()));
  }
  return 0;
}

}  // namespace bailiff::cli
