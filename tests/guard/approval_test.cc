#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "absl/strings/str_join.h"
#include "tests/guard/guarded_run.h"

namespace bailiff {
namespace {

using ::testing::ElementsAre;

constexpr char kAskTouch[] = "rule { verdict: ASK program: 'touch' }\n";
constexpr char kStartTouch[] = "start('/usr/bin/touch', 'touch', 'canary')\n";

// Returns early once the answer is no longer wanted.
void Ponder(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time,
                                         [] { return false; });
}

class ExecApproval : public GuardedRun {
 protected:
  // Records each question as "plan", or as the argv of the waiting exec.
  void Answer(bool yes) {
    options_.approve = [asked = asked_, yes](const v1::ApprovalRequest& request,
                                             const std::stop_token&) {
      asked->push_back(request.has_attempt()
                           ? absl::StrJoin(request.attempt().argv(), " ")
                           : "plan");
      return yes;
    };
  }

  void ExpectRefusal(const v1::RunResult& result, v1::Reason reason) const {
    EXPECT_EQ(Out(result), "EACCES\n");
    ASSERT_EQ(result.violations_size(), 1);
    EXPECT_EQ(result.violations(0).refusal().reason(), reason);
    EXPECT_FALSE(TakeCanary());
  }

  const std::shared_ptr<std::vector<std::string>> asked_ =
      std::make_shared<std::vector<std::string>>();
};

TEST_F(ExecApproval, TheHostIsAskedOnceForEachCommand) {
  Answer(true);
  RunPython(kAskTouch, std::string(kStartTouch) + kStartTouch +
                           "start('/usr/bin/touch', 'touch', 'other')");
  EXPECT_THAT(*asked_, ElementsAre("touch canary", "touch other"));
  EXPECT_TRUE(TakeCanary());
}

TEST_F(ExecApproval, AnApprovedPlanCoversItsStepsAndNoMore) {
  Answer(true);
  scratch_.Write("ws/Makefile", "all:\n\ttouch other\n");
  Run(kAskTouch + Allow({"make"}),
      "touch canary; for x in f*; do touch -c -- \"$x\"; done; make");
  EXPECT_THAT(*asked_, ElementsAre("plan", "touch other"));
  EXPECT_TRUE(TakeCanary());
}

TEST_F(ExecApproval, AnApprovedScriptGetsItsInterpreter) {
  Answer(true);
  Install("out/bin/tool", "#!/usr/bin/env sh\necho ran\n");
  EXPECT_EQ(Out(Run("default_verdict: ASK", "tool")), "ran\n");
  EXPECT_EQ(Out(RunPython("default_verdict: ASK",
                          "start('../out/bin/tool', 'tool')")),
            "ran\n");
  EXPECT_THAT(*asked_, ElementsAre("plan", "tool"));
}

TEST_F(ExecApproval, WithoutAYesNothingStarts) {
  ExpectRefusal(RunPython(kAskTouch, kStartTouch), v1::NOBODY_TO_ASK);
  Answer(false);
  ExpectRefusal(RunPython(kAskTouch, kStartTouch), v1::APPROVAL_DECLINED);
}

TEST_F(ExecApproval, TheAnswerHasADeadline) {
  options_.approve = [](const v1::ApprovalRequest&,
                        const std::stop_token& stop) {
    Ponder(std::chrono::minutes(1), stop);
    return true;
  };
  ExpectRefusal(
      RunPython(std::string(kAskTouch) + "limits { approval_timeout_ms: 100 }",
                kStartTouch),
      v1::APPROVAL_TIMED_OUT);
}

TEST_F(ExecApproval, WaitingPausesTheTimeLimit) {
  options_.approve = [](const v1::ApprovalRequest&,
                        const std::stop_token& stop) {
    Ponder(std::chrono::milliseconds(2500), stop);
    return true;
  };
  const v1::RunResult result = RunPython(
      std::string(kAskTouch) + "limits { timeout_ms: 2000 }", kStartTouch);
  EXPECT_EQ(result.outcome(), v1::RunResult::EXITED);
  EXPECT_TRUE(TakeCanary());
}

}  // namespace
}  // namespace bailiff
