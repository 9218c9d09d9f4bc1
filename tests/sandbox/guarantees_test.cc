// Bailiff gives all that the machine allows, and claims no more.

#include <set>

#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

class Guarantees : public RunnerTestBase {};

TEST_F(Guarantees, AreWhatTheMachineAllowsAtEachLevel) {
  for (const v1::Level level : {v1::FULL, v1::REDUCED, v1::NONE}) {
    SCOPED_TRACE(v1::Level_Name(level));
    const auto runner = MakeRunner(kAllowAll + AtLevel(level));
    const auto result = runner->Run(Argv({"true"}));
    ASSERT_EQ(result.ok(), ThisMachine().Allows(level)) << result.status();
    if (!result.ok()) continue;
    const std::set<v1::Guarantee> allowed = ThisMachine().GuaranteesAt(level);
    v1::Guarantees expected;
    expected.set_level(level);
    for (int number = 1; number <= v1::Guarantee_MAX; ++number) {
      const auto one = static_cast<v1::Guarantee>(number);
      allowed.contains(one) ? expected.add_in_force(one)
                            : expected.add_missing(one);
    }
    EXPECT_EQ(result->guarantees().DebugString(), expected.DebugString());
    EXPECT_EQ(runner->SystemInfo().guarantees().DebugString(),
              expected.DebugString());
  }
}

TEST_F(Guarantees, ComeFromTheBestLevelThatWorks) {
  v1::Level best = v1::NONE;
  for (const v1::Level level : {v1::REDUCED, v1::FULL}) {
    if (ThisMachine().Allows(level)) best = level;
  }
  EXPECT_EQ(RunText("true", "sandbox { minimum: NONE }").guarantees().level(),
            best);
}

}  // namespace
}  // namespace bailiff
