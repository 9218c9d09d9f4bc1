#include "testing/probes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace bailiff {
namespace {

std::string ProbesWith(v1::VerifyProbe::Status status,
                       const v1::VerifyReport& report) {
  std::string text;
  for (const v1::VerifyProbe& probe : report.probes()) {
    if (probe.status() != status) continue;
    absl::StrAppend(&text, "\n", probe.name(), " (", probe.attempt(),
                    "): ", probe.detail());
  }
  return text;
}

}  // namespace

testing::AssertionResult WallsHold(const Policy& policy,
                                   const VerifyOptions& options) {
  const absl::StatusOr<v1::VerifyReport> report = Verify(policy, options);
  if (!report.ok()) return testing::AssertionFailure() << report.status();
  return testing::AssertionResult(report->failed() == 0 && report->passed() > 0)
         << report->passed() << " passed, " << report->failed() << " failed"
         << ProbesWith(v1::VerifyProbe::FAILED, *report);
}

void ExpectWall(const Policy& policy, const std::string& probe,
                VerifyOptions options) {
  options.only = {probe};
  const absl::StatusOr<v1::VerifyReport> report = Verify(policy, options);
  ASSERT_TRUE(report.ok()) << report.status();
  ASSERT_EQ(report->failed(), 0U)
      << ProbesWith(v1::VerifyProbe::FAILED, *report);
  if (report->passed() == 0) {
    GTEST_SKIP() << "nothing could be tried"
                 << ProbesWith(v1::VerifyProbe::SKIPPED, *report);
  }
}

std::string ProbeTestName(const testing::TestParamInfo<std::string>& test) {
  return absl::StrReplaceAll(test.param, {{".", "_"}, {"-", "_"}});
}

}  // namespace bailiff
