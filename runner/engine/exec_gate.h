#ifndef BAILIFF_RUNNER_ENGINE_EXEC_GATE_H_
#define BAILIFF_RUNNER_ENGINE_EXEC_GATE_H_

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "bailiff/runner.h"
#include "bailiff/v1/result.pb.h"
#include "policy/guard/exec_judge.h"
#include "runner/audit/audit_log.h"
#include "runner/engine/host_call.h"
#include "runner/engine/run_clock.h"
#include "sandbox/sandbox.h"

namespace bailiff {

// Answers a sandbox's execs with the judge's rulings, and asks the host about
// one ASK at a time. Other processes go on in the meantime.
class ExecGate {
 public:
  ExecGate(ExecJudge& judge, Sandbox& sandbox, RunClock& clock,
           const ApprovalCallback& approve, absl::Duration approval_limit,
           const AuditTrail* trail)
      : judge_(judge),
        sandbox_(sandbox),
        clock_(clock),
        approve_(approve),
        approval_limit_(approval_limit),
        trail_(trail) {}

  void Judge(Sandbox::Exec exec);

  // Acts on the host's answer, or on its absence at `due`.
  void Advance(absl::Time now);
  absl::Time due() const { return due_; }

  // Once the run has ended.
  void Withdraw();

  // Set if the run's own program was refused.
  const std::optional<v1::Refusal>& first_refusal() const {
    return first_refusal_;
  }
  std::vector<v1::Violation> TakeViolations() {
    return std::exchange(violations_, {});
  }

 private:
  struct Question {
    Sandbox::Exec exec;
    v1::Refusal refusal;
  };

  void Allow(const Sandbox::Exec& exec, ExecRuling ruling);
  void Ask();
  void Refuse(const Sandbox::Exec& exec, const v1::Refusal& refusal);

  ExecJudge& judge_;
  Sandbox& sandbox_;
  RunClock& clock_;
  const ApprovalCallback& approve_;
  absl::Duration approval_limit_;
  // Null without an audit log.
  const AuditTrail* trail_;
  // The first is the one that the host is being asked.
  std::deque<Question> questions_;
  std::optional<HostCall> call_;
  absl::Time due_ = absl::InfiniteFuture();
  std::optional<v1::Refusal> first_refusal_;
  std::vector<v1::Violation> violations_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_EXEC_GATE_H_
