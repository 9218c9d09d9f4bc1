#ifndef BAILIFF_TESTS_BROKER_BROKERED_H_
#define BAILIFF_TESTS_BROKER_BROKERED_H_

#include <algorithm>
#include <string>

#include "tests/harness/runner_test_base.h"

namespace bailiff {

// Runs once at each level that has a broker. The workspace has "./caller".
class Brokered : public RunnerTestBase,
                 public testing::WithParamInterface<v1::Level> {
 protected:
  void SetUp() override {
    SKIP_UNLESS_MACHINE(Allows(GetParam()));
    SKIP_UNLESS_MACHINE(GuaranteesAt(GetParam()).contains(v1::CHANGES_JUDGED));
    scratch_.Setup("cp " + DataPath("tests/broker/caller/caller") + " .");
  }

  // Through a script, so that the planner cannot refuse it first.
  v1::RunResult RunInside(const std::string& text) const {
    scratch_.Write("ws/script.sh", "set -e\n" + text);
    v1::RunResult result =
        RunText("bash script.sh",
                AtLevel(GetParam()) + "limits { keep_output_bytes: 50000000 }");
    EXPECT_EQ(
        std::ranges::count(result.guarantees().in_force(), v1::CHANGES_JUDGED),
        1);
    return result;
  }

  // These two return the output. A failure fails the test.
  std::string Inside(const std::string& text) const {
    const v1::RunResult result = RunInside(text);
    EXPECT_TRUE(result.outcome() == v1::RunResult::EXITED &&
                result.exit_code() == 0)
        << result.message() << result.standard_error().data();
    return result.standard_output().data();
  }
  std::string Outside(const std::string& text) const {
    return scratch_.Setup(text);
  }
};

}  // namespace bailiff

#endif  // BAILIFF_TESTS_BROKER_BROKERED_H_
