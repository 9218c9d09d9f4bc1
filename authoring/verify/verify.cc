#include "authoring/verify/verify.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "authoring/verify/trial.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

using verify::Probe;

// A trial mostly waits, for the kernel to make a sandbox or take it apart.
constexpr int kTrialsAtOnce = 4;

bool IsNamedBy(const Probe& probe, const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == probe.name || name == probe.group();
  });
}

absl::Status Select(const VerifyOptions& options, std::vector<Probe>& probes) {
  for (const auto* names : {&options.only, &options.skip}) {
    for (const std::string& name : *names) {
      const auto named = [&](const Probe& one) {
        return IsNamedBy(one, {name});
      };
      if (name != "policy" && std::ranges::none_of(probes, named)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "no probe or group is called '", EscapeForDisplay(name), "'"));
      }
    }
  }
  std::erase_if(probes, [&](const Probe& probe) {
    return !options.only.empty() && !IsNamedBy(probe, options.only);
  });
  for (Probe& probe : probes) {
    if (IsNamedBy(probe, options.skip)) probe.excuse = "left out on request";
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> RealWorkspace(const std::string& named) {
  if (named.empty()) return named;
  ASSIGN_OR_RETURN(const std::string path, PathFromUser(named));
  if (Stat(path).value_or(FileInfo()).type == FileType::kDirectory) {
    return RealPath(path);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the workspace ", named, " is no folder"));
}

void TryAll(const verify::Trials& trials, const std::vector<Probe>& probes,
            v1::VerifyReport& report) {
  std::vector<v1::VerifyProbe> results(probes.size());
  // From the end, where the slow ones are.
  std::atomic<ptrdiff_t> left = std::ssize(probes);
  const auto work = [&] {
    for (ptrdiff_t i = --left; i >= 0 && !trials.stop.stop_requested();
         i = --left) {
      results[i] = trials.Try(probes[i]);
    }
  };
  std::vector<std::thread> threads;
  for (int i = 1; i < kTrialsAtOnce; ++i) {
    absl::StatusOr<std::thread> thread = StartThread(work);
    if (thread.ok()) threads.push_back(*std::move(thread));
  }
  work();
  for (std::thread& thread : threads) thread.join();
  report.mutable_probes()->Add(results.begin(), results.end());
}

// The probes ran all the same, but no command would.
void AddShortfall(const v1::SandboxPolicy& required,
                  const v1::SystemReport& machine, v1::VerifyReport& report) {
  std::string lacking;
  if (report.guarantees().level() < required.minimum()) {
    const std::string level = v1::Level_Name(required.minimum());
    lacking = " the level " + level;
    for (const v1::Feature& feature : machine.features()) {
      if (feature.name() == level + " level" && !feature.detail().empty()) {
        absl::StrAppend(&lacking, " (", feature.detail(), ")");
      }
    }
  }
  for (const int guarantee : required.require()) {
    if (std::ranges::count(report.guarantees().in_force(), guarantee) == 0) {
      absl::StrAppend(&lacking, lacking.empty() ? " " : ", ",
                      v1::Guarantee_Name(guarantee));
    }
  }
  if (lacking.empty()) return;
  v1::VerifyProbe& result = *report.add_probes();
  result.set_name("policy.sandbox");
  result.set_attempt("get the sandbox that the policy requires");
  result.set_status(v1::VerifyProbe::FAILED);
  result.set_detail("no command would run: this machine does not give" +
                    lacking);
}

}  // namespace

absl::StatusOr<v1::VerifyReport> Verify(const Policy& policy,
                                        const VerifyOptions& options) {
  const Host host = options.host ? *options.host : Host::Current();
  ASSIGN_OR_RETURN(const std::string workspace,
                   RealWorkspace(options.workspace));
  ASSIGN_OR_RETURN(auto stand_in,
                   verify::StandIn::Create(policy, workspace, host.home));
  std::vector<Probe> probes = stand_in.probes;
  for (Probe& probe : verify::StandardProbes()) {
    probes.push_back(std::move(probe));
  }
  RETURN_IF_ERROR(Select(options, probes));

  ASSIGN_OR_RETURN(const auto grounds,
                   verify::Grounds::Create(host, workspace));
  const verify::Trials trials{grounds, stand_in, options.stop};
  v1::SystemReport machine;
  absl::StatusOr<v1::VerifyReport> report = trials.Rehearse(machine);
  if (report.ok()) {
    // Or else each probe's runner would try the better levels again.
    stand_in.settings.mutable_sandbox()->set_maximum(
        report->guarantees().level());
    AddShortfall(policy.settings().sandbox(), machine, *report);
    TryAll(trials, probes, *report);
  }
  if (options.stop.stop_requested()) return absl::CancelledError("cancelled");
  RETURN_IF_ERROR(report.status());
  const auto count = [&](v1::VerifyProbe::Status status) {
    return std::ranges::count(report->probes(), status,
                              &v1::VerifyProbe::status);
  };
  report->set_passed(count(v1::VerifyProbe::PASSED));
  report->set_failed(count(v1::VerifyProbe::FAILED));
  report->set_skipped(count(v1::VerifyProbe::SKIPPED));
  return report;
}

std::vector<std::string> ProbeNames() {
  std::vector<std::string> names;
  for (const Probe& probe : verify::StandardProbes())
    names.push_back(probe.name);
  return names;
}

}  // namespace bailiff
