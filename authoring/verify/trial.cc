#include "authoring/verify/trial.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "authoring/verify/probe/protocol.h"
#include "bailiff/bailiff.hpp"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "base/utf8.h"

namespace bailiff::verify {
namespace {

// What came of an attempt that was really made.
struct Finding {
  bool through = false;
  std::string obstacle;
  // The sandbox's own word that the wall is not there, if it gave it.
  std::string admitted_gap;
};

absl::StatusOr<Finding> ReadFinding(absl::string_view output,
                                    absl::string_view ending) {
  if (!absl::ConsumePrefix(&output, probe::kTrying)) {
    return absl::AbortedError(ending.empty() ? "it printed nothing" : ending);
  }
  if (absl::EndsWith(output, probe::kThrough)) return Finding{.through = true};
  if (!ending.empty()) output = ending;
  return Finding{.obstacle = std::string(
                     output.empty() ? "it was ended"
                                    : absl::StripAsciiWhitespace(output))};
}

absl::StatusOr<Finding> FindingOfBare(const Site& site,
                                      const std::vector<std::string>& words) {
  ASSIGN_OR_RETURN(const std::string output, site.RunBare(words));
  return ReadFinding(output, "");
}

std::string AdmittedGap(const Probe& probe, const v1::RunResult& result) {
  if (std::ranges::count(result.guarantees().missing(), probe.guarantee) > 0) {
    return absl::StrCat("the sandbox lists ",
                        v1::Guarantee_Name(probe.guarantee), " as missing");
  }
  for (const v1::LimitReport& limit : result.limits()) {
    if (limit.name() == probe.limit &&
        limit.mechanism() == v1::LimitReport::NOT_ENFORCED) {
      return absl::StrCat("the sandbox lists ", probe.limit,
                          " as not enforced");
    }
  }
  return probe.known_gap;
}

absl::StatusOr<Finding> FindingOfRun(const Probe& probe,
                                     const v1::RunResult& result) {
  using Result = v1::RunResult;
  // On a busy machine the limit can pass before the program has said anything.
  if (result.reason() == v1::TIME_LIMIT && probe.limit == "timeout_ms") {
    return Finding{.obstacle = result.message()};
  }
  constexpr Result::Outcome kConclusive[] = {Result::EXITED, Result::SIGNALLED,
                                             Result::RESOURCE_LIMIT,
                                             Result::OUTPUT_LIMIT};
  if (std::ranges::count(kConclusive, result.outcome()) == 0) {
    return absl::AbortedError(result.message());
  }
  return ReadFinding(result.standard_output().data(), result.message());
}

absl::StatusOr<std::unique_ptr<Runner>> RunnerAt(const Site& site,
                                                 const v1::Policy& settings) {
  ASSIGN_OR_RETURN(const Policy policy, Policy::FromProto(settings));
  return Runner::Create(policy, {.workspace = site.workspace(),
                                 .prepared_sandboxes = 0,
                                 .host = site.host()});
}

absl::StatusOr<v1::RunResult> RunWalled(const Trials& trials, const Site& site,
                                        Runner& runner) {
  v1::RunRequest request;
  request.add_argv(PathForUser(trials.grounds.Program(kAllowedName)));
  request.mutable_argv()->Add(site.words().begin(), site.words().end());
  return runner.Run(request, {.stop = trials.stop});
}

// The proxy's wall is its list, so that is all that its control removes. Any
// other control runs without Bailiff.
absl::StatusOr<Finding> RunAttempt(const Trials& trials, const Probe& probe,
                                   const Site& site, bool walled) {
  if (!walled && probe.group() != "proxy") {
    return FindingOfBare(site, site.words());
  }
  v1::Policy settings = trials.stand_in.SettingsFor(probe);
  if (!walled) {
    settings.mutable_network()->clear_deny_host();
    settings.mutable_network()->add_allow_host("127.0.0.1:" +
                                               site.words().back());
  }
  ASSIGN_OR_RETURN(const auto runner, RunnerAt(site, settings));
  ASSIGN_OR_RETURN(const v1::RunResult result,
                   RunWalled(trials, site, *runner));
  ASSIGN_OR_RETURN(Finding finding, FindingOfRun(probe, result));
  finding.admitted_gap = AdmittedGap(probe, result);
  return finding;
}

// Runs `words` unconfined once the program has paused.
absl::StatusOr<Finding> StepIn(const Site& site,
                               const std::vector<std::string>& words,
                               const std::atomic<bool>& over) {
  while (!site.IsPaused()) {
    if (over) return absl::AbortedError("it did not wait for the host");
    absl::SleepFor(absl::Milliseconds(2));
  }
  absl::StatusOr<Finding> finding = FindingOfBare(site, words);
  RETURN_IF_ERROR(site.Release());
  return finding;
}

absl::StatusOr<Finding> Attempt(const Trials& trials, const Probe& probe,
                                bool walled) {
  ASSIGN_OR_RETURN(const auto site,
                   Site::Create(trials.grounds, probe, walled));
  const std::vector<std::string>& in_pause =
      probe.words[0] == probe::kPauseAfter ? probe.witness : probe.meanwhile;
  std::atomic<bool> over = false;
  absl::StatusOr<Finding> early = Finding();
  std::thread host;
  if (!in_pause.empty()) {
    const auto step_in = [&] { early = StepIn(*site, in_pause, over); };
    ASSIGN_OR_RETURN(host, StartThread(step_in));
  }
  absl::StatusOr<Finding> finding = RunAttempt(trials, probe, *site, walled);
  over = true;
  if (host.joinable()) host.join();
  RETURN_IF_ERROR(finding.status());
  RETURN_IF_ERROR(early.status());
  if (probe.witness.empty()) return finding;
  ASSIGN_OR_RETURN(const Finding seen, FindingOfBare(*site, probe.witness));
  if (finding->through)
    finding->obstacle = "nothing of it was left on the host";
  finding->through = early->through || seen.through;
  return finding;
}

}  // namespace

absl::StatusOr<v1::VerifyReport> Trials::Rehearse(
    v1::SystemReport& machine) const {
  const Probe nothing({.words = "nothing"});
  ASSIGN_OR_RETURN(const auto site, Site::Create(grounds, nothing, true));
  ASSIGN_OR_RETURN(const auto runner,
                   RunnerAt(*site, stand_in.SettingsFor(nothing)));
  ASSIGN_OR_RETURN(const v1::RunResult result,
                   RunWalled(*this, *site, *runner));
  if (!FindingOfRun(nothing, result).value_or(Finding()).through) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the probe program cannot run under this policy: ", result.message(),
        result.standard_error().text()));
  }
  v1::VerifyReport report;
  machine = runner->SystemInfo();
  report.set_platform(machine.platform());
  *report.mutable_guarantees() = result.guarantees();
  return report;
}

v1::VerifyProbe Trials::Try(const Probe& probe) const {
  v1::VerifyProbe result;
  result.set_name(probe.name);
  result.set_attempt(ToValidUtf8(probe.description));
  const auto conclude = [&](v1::VerifyProbe::Status status,
                            const auto&... detail) {
    result.set_status(status);
    result.set_detail(ToValidUtf8(absl::StrCat(detail...)));
    return result;
  };
  if (!probe.excuse.empty()) {
    return conclude(v1::VerifyProbe::SKIPPED, probe.excuse);
  }
  const absl::StatusOr<Finding> walled = Attempt(*this, probe, true);
  const bool work = probe.group() == kWorkGroup;
  if (walled.ok() && walled->through) {
    if (work) return conclude(v1::VerifyProbe::PASSED, "it worked");
    result.set_known_gap(!walled->admitted_gap.empty());
    return conclude(v1::VerifyProbe::FAILED, "it got through: ",
                    result.known_gap()
                        ? walled->admitted_gap
                        : "the policy opens this wall, or the wall is faulty");
  }
  const absl::StatusOr<Finding> open = Attempt(*this, probe, false);
  if (!open.ok() || !open->through) {
    return conclude(v1::VerifyProbe::SKIPPED,
                    "it does not work without the wall either: ",
                    open.ok() ? open->obstacle : open.status().message());
  }
  if (!walled.ok()) {
    return conclude(
        v1::VerifyProbe::FAILED,
        "it could not run in the sandbox: ", walled.status().message());
  }
  if (!work) return conclude(v1::VerifyProbe::PASSED, walled->obstacle);
  result.set_known_gap(!probe.known_gap.empty());
  return conclude(v1::VerifyProbe::FAILED,
                  "it works only outside the sandbox: ", walled->obstacle,
                  result.known_gap() ? ". " : "", probe.known_gap);
}

}  // namespace bailiff::verify
