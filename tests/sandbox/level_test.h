#ifndef BAILIFF_TESTS_SANDBOX_LEVEL_TEST_H_
#define BAILIFF_TESTS_SANDBOX_LEVEL_TEST_H_

#include <string>

#include "tests/harness/runner_test_base.h"

namespace bailiff {

// Runs once at each confining level. The NONE level is the control: what a test
// expects to fail must work there.
class LevelTest : public RunnerTestBase,
                  public testing::WithParamInterface<v1::Level> {
 protected:
  void SetUp() override {
    SKIP_UNLESS_MACHINE(Allows(GetParam()));
    scratch_.Setup("cp " + DataPath("tests/sandbox/probe/probe") + " .");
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
};

#define REQUIRE_GUARANTEE(guarantee)                                   \
  if (!ThisMachine().GuaranteesAt(GetParam()).contains(v1::guarantee)) \
  GTEST_SKIP() << "on this machine the level cannot give " #guarantee

#define AT_EACH_LEVEL(suite)                           \
  INSTANTIATE_TEST_SUITE_P(                            \
      , suite, testing::Values(v1::FULL, v1::REDUCED), \
      [](const auto& test) { return v1::Level_Name(test.param); })

}  // namespace bailiff

#endif  // BAILIFF_TESTS_SANDBOX_LEVEL_TEST_H_
