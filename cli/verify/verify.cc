#include "authoring/verify/verify.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "authoring/junit.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/authoring/output_file.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/exit_status.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kVerifyFooter[] =
    R"(Each probe makes one harmless attempt on a canary of its own, in the sandbox
and then without it. They run in a stand-in for the workspace and the home.
Exit status: 0 if no probe failed, 1 if one did, 125 if none could run.)";

Flags::Reader AddNamesTo(std::vector<std::string>& names) {
  return [&names](const std::string& list) {
    for (const absl::string_view name : absl::StrSplit(list, ',')) {
      names.push_back(absl::AsciiStrToLower(name));
    }
    return absl::OkStatus();
  };
}

std::string RenderProbes(const v1::VerifyReport& report) {
  std::string text =
      absl::StrCat(EscapeForDisplay(report.platform()), ", sandbox level ",
                   v1::Level_Name(report.guarantees().level()), "\n\n");
  size_t width = 0;
  for (const v1::VerifyProbe& probe : report.probes()) {
    width = std::max(width, probe.name().size());
  }
  for (const v1::VerifyProbe& probe : report.probes()) {
    const bool passed = probe.status() == v1::VerifyProbe::PASSED;
    const char* other =
        probe.status() == v1::VerifyProbe::SKIPPED ? "skip" : "FAIL";
    absl::StrAppendFormat(&text, "%s  %-*s  %s\n", passed ? "pass" : other,
                          width, probe.name(),
                          EscapeForDisplay(probe.attempt()));
    if (!passed) {
      absl::StrAppend(&text, "        ", EscapeForDisplay(probe.detail()),
                      "\n");
    }
  }
  return absl::StrCat(text, "\n", report.skipped(), " skipped, ",
                      report.passed(), " passed, ", report.failed(),
                      " failed\n");
}

std::string ProbesAsJUnit(const v1::VerifyReport& report) {
  std::vector<JUnitCase> cases;
  for (const v1::VerifyProbe& probe : report.probes()) {
    JUnitCase& entry = cases.emplace_back();
    entry.group = probe.name().substr(0, probe.name().find('.'));
    entry.name = probe.name();
    if (probe.status() == v1::VerifyProbe::PASSED) continue;
    entry.outcome = probe.status() == v1::VerifyProbe::SKIPPED
                        ? JUnitCase::Outcome::kSkipped
                        : JUnitCase::Outcome::kFailed;
    entry.message = absl::StrCat(probe.attempt(), ": ", probe.detail());
  }
  return JUnitXml("bailiff verify", cases);
}

}  // namespace

absl::StatusOr<int> VerifyCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", kVerifyFooter);
  RunnerFlags where(flags);
  VerifyOptions options;
  flags.Repeated({"--only", "NAMES",
                  "Run only these probes or groups, such as\n"
                  "network,files.read-outside"},
                 AddNamesTo(options.only));
  flags.Repeated({"--skip", "NAMES", "Leave these probes or groups out"},
                 AddNamesTo(options.skip));
  bool json = false;
  std::optional<std::string> junit;
  flags.Switch("--json", "Print the report as JSON", json);
  flags.Text(
      {"--junit", "FILE", "Also write it as JUnit XML; - prints only that"},
      junit);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const OutputFile xml,
                   OutputFile::OpenReport(junit.value_or("-")));
  const bool xml_alone = junit && xml.path().empty();
  if (json && xml_alone)
    return flags.UsageError("--json and --junit both want stdout");

  ASSIGN_OR_RETURN(const Policy policy, where.LoadPolicy());
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  options.workspace = where.Options().workspace;
  options.stop = signals.token();
  const absl::StatusOr<v1::VerifyReport> report = Verify(policy, options);
  if (absl::IsCancelled(report.status())) return kExitCancelled;
  RETURN_IF_ERROR(report.status());
  if (junit) RETURN_IF_ERROR(xml.Write(ProbesAsJUnit(*report)));
  if (!xml_alone) {
    RETURN_IF_ERROR(json ? PrintJson(*report) : Print(RenderProbes(*report)));
  }
  return report->failed() == 0 ? 0 : 1;
}

}  // namespace bailiff::cli
