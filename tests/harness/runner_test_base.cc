#include "tests/harness/runner_test_base.h"

#include <random>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/file.h"

namespace bailiff {

std::string RunnerTestBase::AtLevel(v1::Level level) {
  const std::string& name = v1::Level_Name(level);
  return absl::StrCat("sandbox { minimum: ", name, " maximum: ", name, " } ");
}

std::unique_ptr<Runner> RunnerTestBase::MakeRunner(
    const std::string& policy, RunnerOptions options) const {
  if (options.workspace.empty()) options.workspace = scratch_ / "ws";
  if (!options.host) {
    options.host = scratch_.MakeHost();
    options.host->environment["BAILIFF_CGROUP"] =
        Host::Current().Variable("BAILIFF_CGROUP");
  }
  // Without a runner no test can go on, so these two throw.
  return Runner::Create(Policy::Parse("version: 1 " + policy).value(),
                        std::move(options))
      .value();
}

v1::RunRequest RunnerTestBase::Shell(const std::string& text) {
  return ShellRequest(text);
}

v1::RunRequest RunnerTestBase::Argv(const std::vector<std::string>& words) {
  return ArgvRequest(words);
}

v1::RunResult RunnerTestBase::Finish(Runner& runner,
                                     const v1::RunRequest& request,
                                     RunOptions options) {
  absl::StatusOr<v1::RunResult> result =
      runner.Run(request, std::move(options));
  EXPECT_OK(result);
  return std::move(result).value_or(v1::RunResult());
}

v1::RunResult RunnerTestBase::RunText(const std::string& text,
                                      const std::string& policy) const {
  return Finish(*MakeRunner(kAllowAll + policy, {.prepared_sandboxes = 0}),
                Shell(text));
}

bool Eventually(const std::function<bool()>& condition) {
  const absl::Time deadline = SteadyNow() + absl::Minutes(1);
  while (!condition()) {
    if (SteadyNow() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return true;
}

std::string NewProcessTag() {
  return absl::StrCat("100.", std::random_device()());
}

int CountProcessesTagged(const std::string& tag) {
  int count = 0;
  const std::vector<DirectoryEntry> entries = ListDirectory("/proc").value();
  for (const DirectoryEntry& entry : entries) {
    const std::string words =
        ReadFile("/proc/" + entry.name + "/cmdline", 1 << 20).value_or("");
    count += absl::StrContains(words, '\0' + tag + '\0') ? 1 : 0;
  }
  return count;
}

}  // namespace bailiff
