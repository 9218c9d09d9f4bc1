#include "base/sha256.h"
#include "tests/guard/guarded_run.h"

namespace bailiff {
namespace {

using ::testing::ElementsAre;

constexpr char kGoodScript[] = "#!/bin/sh\necho good\n";
constexpr char kEvilScript[] = "#!/bin/sh\n: > canary\n";

class Pins : public GuardedRun {
 protected:
  // The host's guard is called after the plan is made and before it starts.
  void BetweenCheckAndStart(const std::string& text) {
    options_.guard = [this, text](const v1::Operation&,
                                  const std::stop_token&) {
      scratch_.Setup(text);
      return absl::OkStatus();
    };
  }

  void ExpectMismatch(const v1::RunResult& result) const {
    EXPECT_EQ(result.outcome(), v1::RunResult::REFUSED) << result.DebugString();
    EXPECT_EQ(result.reason(), v1::PIN_MISMATCH);
    EXPECT_FALSE(TakeCanary());
  }

  const std::string pin_ =
      "rule { verdict: ALLOW program: 'tool' in_workspace: true }"
      "pin { program: 'tool' sha256: '" +
      Sha256(kGoodScript) + "' }";
};

TEST_F(Pins, ASwapBetweenCheckAndStartIsRefused) {
  for (const char* swap : {"mv evil tool", "cat evil > tool",
                           "ln -sf evil tool", "mv evil lang"}) {
    for (const char* command : {"tool", "tool && echo more"}) {
      SCOPED_TRACE(std::string(swap) + " / " + command);
      scratch_.Setup("rm -f ../out/bin/*");
      Install("out/bin/tool", "#!/usr/bin/env lang\n");
      Install("out/bin/lang", kGoodScript);
      Install("out/bin/evil", kEvilScript);
      BetweenCheckAndStart(std::string("cd ../out/bin; ") + swap);
      ExpectMismatch(Run(Allow({"tool"}), command));
      // Planned as it now is, it runs.
      options_.guard = nullptr;
      Run(Allow({"tool"}), command);
      EXPECT_TRUE(TakeCanary());
    }
  }
}

TEST_F(Pins, ALinkThatIsMovedBeforeTheStartIsRefused) {
  scratch_.Setup("ln -s /usr/bin/cat cat");
  BetweenCheckAndStart("ln -sf /usr/bin/touch cat");
  ExpectMismatch(Run(Allow({"cat"}), "./cat canary"));
}

TEST_F(Pins, ADigestHoldsAtTheCheckAndAtTheStart) {
  Install("ws/tool", kGoodScript);
  Install("ws/evil", kEvilScript);
  EXPECT_EQ(Out(Run(pin_, "./tool")), "good\n");
  BetweenCheckAndStart("cat evil > tool");
  ExpectMismatch(Run(pin_, "./tool"));
  options_.guard = nullptr;
  ExpectMismatch(Run(pin_, "./tool"));
}

TEST_F(Pins, ADigestHoldsWhileTheCommandRuns) {
  Install("ws/tool", kGoodScript);
  Install("ws/evil", kEvilScript);
  const v1::RunResult result =
      Run(pin_ + Allow({"cp"}),
          "./tool; cp tool /tmp; /tmp/tool; cp evil tool; ./tool");
  EXPECT_EQ(Out(result), "good\ngood\n");
  ASSERT_THAT(Refused(result), ElementsAre("tool"));
  EXPECT_EQ(result.violations(0).refusal().reason(), v1::PIN_MISMATCH);
  EXPECT_FALSE(TakeCanary());
}

}  // namespace
}  // namespace bailiff
