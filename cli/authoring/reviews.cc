// The subcommands that examine a policy: show, test, lint and diff.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "authoring/cases.h"
#include "authoring/diff/diff.h"
#include "authoring/lint/lint.h"
#include "authoring/runnable.h"
#include "authoring/show.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/authoring/input_file.h"
#include "cli/authoring/output_file.h"
#include "cli/console/console.h"
#include "cli/console/units.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"
#include "policy/load/loader.h"

namespace bailiff::cli {
namespace {

constexpr int kExitFindings = 1;

constexpr char kPolicyFileHelp[] = "The policy, in place of --policy";

constexpr char kLintFooter[] =
    R"(Kinds: shadowed, runs-anything, writable-path, secret, broad, overruled,
no-effect.
Exit status: 0 without findings, 1 with some, and 125 for a bad policy.)";

constexpr char kTestFooter[] =
    R"(It starts no command. Exit status: 0 if all passed, 1 if a case failed, and 125
for a bad file, which includes a rule whose own example fails.)";

constexpr char kDiffFooter[] =
    R"(Exit status: 0 if NEW permits nothing more, 1 if it does or may, and 125 for a
bad policy.)";

// FILE and --policy mean the same.
absl::StatusOr<Policy> LoadNamed(const Flags& flags, const RunnerFlags& where,
                                 const std::optional<std::string>& file) {
  if (file && !where.uses_default_policy()) {
    return flags.UsageError("give FILE or --policy, and not both");
  }
  return where.UnderCeilings(
      authoring::LoadWithOrigins(file.value_or(where.policy_source())));
}

absl::Status CheckRunnableIn(const std::string& workspace,
                             const Policy& policy) {
  ASSIGN_OR_RETURN(const std::string folder, PathFromUser(workspace));
  return authoring::CheckRunnable(policy, Host::Current(), folder);
}

absl::StatusOr<authoring::PolicyTester> RunCaseFiles(
    const absl::StatusOr<Policy>& policy, const RunnerFlags& where,
    const std::vector<std::string>& files) {
  RETURN_IF_ERROR(policy.status());
  RETURN_IF_ERROR(CheckRunnableIn(where.Options().workspace, *policy));
  authoring::PolicyTester tester(*policy, Host::Current());
  for (const std::string& file : files) {
    ASSIGN_OR_RETURN(const std::string bytes,
                     ReadInputFile(file, authoring::kMostCaseFileBytes));
    RETURN_IF_ERROR(tester.RunFile(bytes, file));
  }
  return tester;
}

std::vector<JUnitCase> WithCoverage(const authoring::PolicyTester& tester,
                                    bool required) {
  std::vector<JUnitCase> results = tester.results();
  for (const CompiledRule* rule : tester.Uncovered()) {
    results.push_back(
        {rule->origin, absl::StrCat("rule ", rule->name),
         required ? JUnitCase::Outcome::kFailed : JUnitCase::Outcome::kSkipped,
         rule->settings->matches().empty()
             ? "no case covers it"
             : "no case covers it, though it has examples"});
  }
  return results;
}

absl::StatusOr<int> PrintTestResults(const std::vector<JUnitCase>& results) {
  std::string text;
  for (const JUnitCase& one : results) {
    if (one.outcome == JUnitCase::Outcome::kPassed) continue;
    absl::StrAppend(
        &text, one.outcome == JUnitCase::Outcome::kFailed ? "FAILED " : "",
        EscapeForDisplay(absl::StrCat(one.group, ": ", one.name)), ": ",
        absl::StrJoin(absl::StrSplit(one.message, '\n', absl::SkipEmpty()),
                      "\n  ", AppendEscaped),
        "\n");
  }
  const auto count = [&](JUnitCase::Outcome outcome) {
    return std::ranges::count(results, outcome, &JUnitCase::outcome);
  };
  const size_t failed = count(JUnitCase::Outcome::kFailed);
  const size_t uncovered = count(JUnitCase::Outcome::kSkipped);
  absl::StrAppend(&text, count(JUnitCase::Outcome::kPassed), " passed, ",
                  failed, " failed");
  if (uncovered > 0) {
    absl::StrAppend(&text, ", ", Counted(uncovered, "rule"), " not covered");
  }
  RETURN_IF_ERROR(Print(text + "\n"));
  return failed == 0 ? 0 : kExitFindings;
}

}  // namespace

absl::StatusOr<int> PolicyShowCommand(Flags& flags) {
  flags.Describe("[OPTIONS] [FILE]");
  std::optional<std::string> file;
  flags.Positional("FILE", kPolicyFileHelp, file);
  const RunnerFlags where(flags);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const Policy policy,
                   !file && where.uses_default_policy()
                       ? where.UnderCeilings(authoring::DefaultWithOrigins())
                       : LoadNamed(flags, where, file));
  RETURN_IF_ERROR(Print(authoring::ShowPolicy(policy)));
  // Afterwards, since the settings help to find the fault.
  RETURN_IF_ERROR(CheckRunnableIn(where.Options().workspace, policy));
  return 0;
}

absl::StatusOr<int> PolicyTestCommand(Flags& flags) {
  flags.Describe("[OPTIONS] FILE [CASES...]", kTestFooter);
  std::vector<std::string> files;
  std::optional<std::string> junit;
  bool require_coverage = false;
  flags.Positionals("FILE",
                    "The policy, unless --policy gives it, and then\n"
                    "files of cases",
                    files);
  const RunnerFlags where(flags);
  flags.Text({"--junit", "FILE", "Also write the results as JUnit XML"}, junit);
  flags.Switch("--require-coverage", "Fail for a rule that no case covers",
               require_coverage);
  RETURN_IF_ERROR(flags.Parse());
  std::optional<std::string> policy;
  if (where.uses_default_policy()) {
    if (files.empty()) return flags.UsageError("give a policy");
    policy = files.front();
    files.erase(files.begin());
  }
  const absl::StatusOr<authoring::PolicyTester> tester =
      RunCaseFiles(LoadNamed(flags, where, policy), where, files);
  const std::string suite = policy.value_or(where.policy_source());
  // A report from an earlier run must not stand for one that could not start.
  const std::vector<JUnitCase> results =
      tester.ok()
          ? WithCoverage(*tester, require_coverage)
          : std::vector<JUnitCase>{{suite, "loads", JUnitCase::Outcome::kFailed,
                                    std::string(tester.status().message())}};
  if (junit) {
    ASSIGN_OR_RETURN(const OutputFile report, OutputFile::OpenReport(*junit));
    RETURN_IF_ERROR(report.Write(JUnitXml(suite, results)));
    if (report.path().empty() && tester.ok()) {
      return std::ranges::count(results, JUnitCase::Outcome::kFailed,
                                &JUnitCase::outcome) == 0
                 ? 0
                 : kExitFindings;
    }
  }
  RETURN_IF_ERROR(tester.status());
  return PrintTestResults(results);
}

absl::StatusOr<int> PolicyLintCommand(Flags& flags) {
  flags.Describe("[OPTIONS] [FILE]", kLintFooter);
  std::optional<std::string> file;
  std::vector<std::string> ignored;
  flags.Positional("FILE", kPolicyFileHelp, file);
  const RunnerFlags where(flags);
  flags.Repeated({"--ignore", "KIND", "Leave out one kind of finding"},
                 [&](const std::string& kind) {
                   ignored.push_back(kind);
                   return std::ranges::count(authoring::kFindingKinds, kind) > 0
                              ? absl::OkStatus()
                              : absl::InvalidArgumentError(absl::StrCat(
                                    "there is no kind '", kind, "'"));
                 });
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const Policy policy, LoadNamed(flags, where, file));
  RETURN_IF_ERROR(CheckRunnableIn(where.Options().workspace, policy));
  ASSIGN_OR_RETURN(const auto scope, Scope::Create(policy, Host::Current(),
                                                   where.Options().workspace));
  ASSIGN_OR_RETURN(auto findings, authoring::Lint(*scope));
  // Who extends a profile cannot change it.
  const bool of_profile =
      loading::NamesProfile(file.value_or(where.policy_source()));
  std::erase_if(findings, [&](const authoring::LintFinding& one) {
    return std::ranges::count(ignored, one.kind) > 0 ||
           (!of_profile && loading::NamesProfile(one.origin));
  });
  std::string text;
  for (const authoring::LintFinding& one : findings) {
    text += EscapeForDisplay(absl::StrCat(one.origin, ": ", one.message, " [",
                                          one.kind, "]")) +
            "\n";
  }
  RETURN_IF_ERROR(
      Print(absl::StrCat(text, Counted(findings.size(), "finding"), "\n")));
  return findings.empty() ? 0 : kExitFindings;
}

absl::StatusOr<int> PolicyDiffCommand(Flags& flags) {
  flags.Describe("[OPTIONS] OLD NEW", kDiffFooter);
  std::string old_source;
  std::string new_source;
  std::string workspace = ".";
  flags.Positional("OLD", "A policy file or a built-in profile", old_source);
  flags.Positional("NEW", "The same", new_source);
  flags.Text({"--workspace", "DIR",
              "Where relative paths start\n(default: the current folder)"},
             workspace);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const Policy before, authoring::LoadWithOrigins(old_source));
  ASSIGN_OR_RETURN(const Policy after, authoring::LoadWithOrigins(new_source));
  // The old one may be what this change mends.
  RETURN_IF_ERROR(CheckRunnableIn(workspace, after));
  ASSIGN_OR_RETURN(
      const auto widenings,
      authoring::FindWidenings(before, after, Host::Current(), workspace));
  std::string text;
  for (const authoring::Widening& one : widenings) {
    absl::StrAppend(
        &text, EscapeForDisplay(absl::StrCat(one.origin, ": ", one.change)),
        one.example.empty() ? "\n  no example was found" : "\n  for example: ",
        EscapeForDisplay(one.example), "\n");
  }
  RETURN_IF_ERROR(Print(
      widenings.empty()
          ? "nothing is more permitted\n"
          : absl::StrCat(text, Counted(widenings.size(), "widening"), "\n")));
  return widenings.empty() ? 0 : kExitFindings;
}

}  // namespace bailiff::cli
