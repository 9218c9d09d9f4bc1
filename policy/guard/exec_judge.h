#ifndef BAILIFF_POLICY_GUARD_EXEC_JUDGE_H_
#define BAILIFF_POLICY_GUARD_EXEC_JUDGE_H_

#include <memory>
#include <string>
#include <vector>

#include "bailiff/v1/plan.pb.h"
#include "base/exec_attempt.h"
#include "policy/guard/package_managers.h"
#include "policy/scope/launch.pb.h"
#include "policy/scope/scope.h"

namespace bailiff {

struct ExecRuling {
  v1::Verdict verdict = v1::DENY;
  // With ALLOW: start the shell, and blank its text.
  bool skip = false;
  // Set unless the verdict is ALLOW.
  v1::Refusal refusal;
  // With ALLOW: it holds as `ExecAction::kAllowAlways` says, whatever the other
  // arguments and the environment.
  bool standing = false;
};

// The exec guard's decisions for one run: the policy's rules, applied to the
// real file and argv. Used from one thread. Its arguments must outlive it.
class ExecJudge {
 public:
  // If the plan's verdict is ASK, the host has approved its steps.
  ExecJudge(const Scope& scope, const PackageManagers& managers,
            const v1::Plan& plan, const internal::Launch& launch);
  ExecJudge(ExecJudge&&) noexcept;
  ~ExecJudge();

  // Whether `Judge` needs `ExecFile::content`. If so, the first exec has to
  // wait for its ruling too.
  bool NeedsContent() const;
  // Whether this run could start a program from a writable path.
  bool MayRunWritablePrograms() const;

  // Called for every exec in order, the first one too.
  ExecRuling Judge(const ExecAttempt& attempt);
  // The host approved what `Judge` just answered with ASK.
  void Approve(const ExecAttempt& attempt);

  const std::vector<std::string>& skipped_install_scripts() const;
  // The protections that this run lacked, in words.
  const std::vector<std::string>& notes() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_EXEC_JUDGE_H_
