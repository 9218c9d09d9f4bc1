#include "runner/engine/exec_gate.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "runner/engine/admission.h"

namespace bailiff {
namespace {

constexpr size_t kMaxViolations = 100;
constexpr size_t kMaxRecordedArgvBytes = 4096;

ExecAction ActionFor(const ExecRuling& allowed) {
  if (allowed.skip) return ExecAction::kSkip;
  return allowed.standing ? ExecAction::kAllowAlways : ExecAction::kAllow;
}

v1::Violation DescribeAttempt(const ExecAttempt& attempt,
                              const v1::Refusal& refusal, size_t argv_bytes) {
  v1::Violation violation;
  violation.set_kind(v1::Violation::PROGRAM);
  violation.set_subject(ToValidUtf8(attempt.files.front().path));
  violation.set_parent(ToValidUtf8(attempt.caller));
  violation.set_count(1);
  *violation.mutable_refusal() = refusal;
  for (const std::string& word : attempt.argv) {
    if (word.size() >= argv_bytes) {
      violation.add_argv(ToValidUtf8(word.substr(0, argv_bytes)) + "...");
      break;
    }
    violation.add_argv(ToValidUtf8(word));
    argv_bytes -= word.size() + 1;
  }
  return violation;
}

}  // namespace

void ExecGate::Judge(Sandbox::Exec exec) {
  ExecRuling ruling = judge_.Judge(exec.attempt);
  if (ruling.verdict == v1::ALLOW) {
    Allow(exec, std::move(ruling));
  } else if (ruling.verdict != v1::ASK || exec.attempt.first) {
    Refuse(exec, ruling.refusal);
  } else if (!approve_) {
    Refuse(exec, Unapproved(ruling.refusal, false, {}));
  } else {
    questions_.push_back({std::move(exec), std::move(ruling.refusal)});
    if (!call_) Ask();
  }
}

void ExecGate::Allow(const Sandbox::Exec& exec, ExecRuling ruling) {
  if (trail_ != nullptr) {
    // The log must see each start.
    ruling.standing = false;
    if (const absl::Status logged = trail_->Exec(exec.attempt, {});
        !logged.ok()) {
      v1::Refusal refusal;
      refusal.set_reason(v1::AUDIT_LOG_FAILED);
      refusal.set_message(ToValidUtf8(logged.message()));
      return Refuse(exec, refusal);
    }
  }
  sandbox_.Rule(exec.id, ActionFor(ruling));
}

// The host is shown every argument, however long: it approves what it sees.
void ExecGate::Ask() {
  const Question& next = questions_.front();
  v1::ApprovalRequest request;
  *request.mutable_attempt() =
      DescribeAttempt(next.exec.attempt, next.refusal, SIZE_MAX);
  clock_.Pause();
  due_ = SteadyNow() + approval_limit_;
  call_.emplace(AskFor(approve_, std::move(request)),
                [this] { sandbox_.Wake(); });
}

void ExecGate::Advance(absl::Time now) {
  if (!call_) return;
  const std::optional<absl::Status> answer = call_->answer();
  if (!answer && now < due_) return;
  std::deque<Question> waiting = std::move(questions_);
  Withdraw();
  const Question& asked = waiting.front();
  if (answer && answer->ok()) {
    judge_.Approve(asked.exec.attempt);
    sandbox_.Reinspect(asked.exec.id);
  } else {
    Refuse(asked.exec, Unapproved(asked.refusal, true, answer));
  }
  waiting.pop_front();
  // The answer may have settled some of these too.
  for (Question& other : waiting) Judge(std::move(other.exec));
}

void ExecGate::Withdraw() {
  if (call_) clock_.Resume();
  call_.reset();
  questions_.clear();
  due_ = absl::InfiniteFuture();
}

void ExecGate::Refuse(const Sandbox::Exec& exec, const v1::Refusal& refusal) {
  sandbox_.Rule(exec.id, ExecAction::kDeny);
  if (trail_ != nullptr) trail_->Exec(exec.attempt, refusal).IgnoreError();
  if (exec.attempt.first) first_refusal_ = refusal;
  v1::Violation violation =
      DescribeAttempt(exec.attempt, refusal, kMaxRecordedArgvBytes);
  // A search of PATH tries the same command under several paths.
  const auto seen = std::ranges::find_if(violations_, [&](const auto& other) {
    return other.parent() == violation.parent() &&
           other.refusal().message() == refusal.message() &&
           std::ranges::equal(other.argv(), violation.argv());
  });
  if (seen != violations_.end()) {
    seen->set_count(seen->count() + 1);
  } else if (violations_.size() < kMaxViolations) {
    violations_.push_back(std::move(violation));
  }
}

}  // namespace bailiff
