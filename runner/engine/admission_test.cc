#include "runner/engine/admission.h"

#include "absl/time/clock.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

class AdmissionTest : public testing::Test {
 protected:
  // Why it does not start.
  std::string Admit(v1::Verdict verdict, const ApprovalCallback& approve = {}) {
    run_.plan.set_verdict(verdict);
    run_.plan.mutable_refusal()->set_reason(v1::NO_MATCHING_RULE);
    const auto cause =
        admission_.Admit(run_, "Run", approve, stop_.get_token());
    return cause ? v1::Reason_Name(cause->reason) : "starts";
  }

  static bool Yes(const v1::ApprovalRequest&, const std::stop_token&) {
    return true;
  }
  static void AwaitStop(const std::stop_token& stop) {
    while (!stop.stop_requested()) absl::SleepFor(absl::Milliseconds(1));
  }

  void SetUp() override {
    run_.plan.mutable_limits()->set_approval_timeout_ms(60'000);
  }

  Admission admission_{.guard_limit = absl::Minutes(1)};
  PlannedRun run_;
  std::stop_source stop_;
};

TEST_F(AdmissionTest, NoApprovalLiftsARefusalOrAMissingVerdict) {
  EXPECT_EQ(Admit(v1::ALLOW), "starts");
  EXPECT_EQ(Admit(v1::DENY, Yes), "NO_MATCHING_RULE");
  EXPECT_EQ(Admit(v1::Verdict(), Yes), "NO_MATCHING_RULE");
}

TEST_F(AdmissionTest, AQuestionNeedsAYesInTime) {
  EXPECT_EQ(Admit(v1::ASK, Yes), "starts");
  EXPECT_EQ(Admit(v1::ASK), "NOBODY_TO_ASK");
  EXPECT_EQ(Admit(v1::ASK, [](const auto&, const auto&) { return false; }),
            "APPROVAL_DECLINED");
  run_.plan.mutable_limits()->set_approval_timeout_ms(10);
  EXPECT_EQ(Admit(v1::ASK,
                  [](const auto&, const auto& stop) {
                    AwaitStop(stop);
                    return true;
                  }),
            "APPROVAL_TIMED_OUT");
}

TEST_F(AdmissionTest, AGuardThatRefusesOrIsLateHasTheLastWord) {
  admission_.guard = [](const auto&, const auto&) {
    return absl::UnknownError("no");
  };
  EXPECT_EQ(Admit(v1::ASK, Yes), "GUARD_REFUSED");
  admission_.guard = [](const auto&, const auto& stop) {
    AwaitStop(stop);
    return absl::OkStatus();
  };
  admission_.guard_limit = absl::Milliseconds(10);
  EXPECT_EQ(Admit(v1::ALLOW), "GUARD_REFUSED");
}

TEST_F(AdmissionTest, NothingStartsOnceCancelled) {
  stop_.request_stop();
  EXPECT_EQ(Admit(v1::ALLOW), "CANCELLED_BY_HOST");
}

}  // namespace
}  // namespace bailiff
