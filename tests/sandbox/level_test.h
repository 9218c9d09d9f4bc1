#ifndef BAILIFF_TESTS_SANDBOX_LEVEL_TEST_H_
#define BAILIFF_TESTS_SANDBOX_LEVEL_TEST_H_

#include <algorithm>
#include <string>

#include "tests/harness/runner_test_base.h"

namespace bailiff {

// Runs once at each confining level. The NONE level is the control: what a test
// expects to fail must work there.
class LevelTest : public RunnerTestBase,
                  public testing::WithParamInterface<v1::Level> {
 protected:
  void SetUp() override {
    guarantees_ = GuaranteesAt(GetParam());
    if (guarantees_.level() != GetParam()) {
      GTEST_SKIP() << "this machine does not give the level";
    }
    scratch_.Setup("cp " + DataPath("tests/sandbox/probe/probe") + " .");
  }

  bool Claims(v1::Guarantee guarantee) const {
    return std::ranges::count(guarantees_.in_force(), guarantee) > 0;
  }

  v1::RunResult Confined(const std::string& text,
                         const std::string& policy = "") const {
    return RunText(text, AtLevel(GetParam()) + policy);
  }

  v1::RunResult Unconfined(const std::string& text,
                           const std::string& policy = "") const {
    return RunText(text, AtLevel(v1::NONE) + policy);
  }

  // Through a script, so that the planner cannot refuse it first.
  void ExpectWall(const std::string& attempt,
                  const std::string& policy = "") const {
    scratch_.Write("ws/attempt.sh",
                   "if " + attempt + "; then echo through; else echo held; fi");
    EXPECT_THAT(Confined("bash attempt.sh", policy),
                Printed(testing::EndsWith("held\n")))
        << attempt;
    EXPECT_THAT(Unconfined("bash attempt.sh", policy),
                Printed(testing::EndsWith("through\n")))
        << "the control failed: " << attempt;
  }

  v1::Guarantees guarantees_;
};

#define REQUIRE_GUARANTEE(guarantee) \
  if (!Claims(v1::guarantee))        \
  GTEST_SKIP() << "on this kernel the level lists " #guarantee " as missing"

#define AT_EACH_LEVEL(suite)                           \
  INSTANTIATE_TEST_SUITE_P(                            \
      , suite, testing::Values(v1::FULL, v1::REDUCED), \
      [](const auto& test) { return v1::Level_Name(test.param); })

}  // namespace bailiff

#endif  // BAILIFF_TESTS_SANDBOX_LEVEL_TEST_H_
