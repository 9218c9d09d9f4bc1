#include "services/jobs/supervisor/approval_relay.h"

#include <utility>

#include "services/jobs/live/wire.pb.h"

namespace bailiff::supervisor {
namespace {

// As many as a result has violations.
constexpr size_t kMaxUnaskedSubjects = 100;
constexpr absl::Duration kNoticeTime = absl::Seconds(1);

// The engine's token carries the time limit.
absl::StatusOr<bool> PutQuestion(jobs::Channel& host, jobs::Question question,
                                 const std::stop_token& stop) {
  if (!host.Send(question, absl::InfiniteFuture(), stop).ok()) {
    // Half a message may have gone.
    host.HangUp();
    return absl::UnavailableError("the host cannot be asked");
  }
  jobs::Answer answer;
  absl::Status status;
  // An answer to a withdrawn question must not approve this one.
  while (status.ok() && answer.id() != question.id()) {
    status = host.Receive(answer, absl::InfiniteFuture(), stop);
  }
  if (status.ok()) return answer.approved();
  question.clear_request();
  if (!absl::IsCancelled(status) ||
      !host.Send(question, absl::Now() + kNoticeTime).ok()) {
    host.HangUp();
  }
  return status;
}

}  // namespace

void ApprovalRelay::AddHost(jobs::Channel channel) {
  // Under the lock, so that the host counts as attached once it has the reply.
  const std::lock_guard lock(mutex_);
  if (!channel.Send(jobs::Reply(), absl::Now() + kNoticeTime).ok()) return;
  ForgetGoneHosts();
  hosts_.push_back(std::make_shared<jobs::Channel>(std::move(channel)));
}

bool ApprovalRelay::Ask(const v1::ApprovalRequest& request,
                        const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!turn_ended_.wait(lock, stop, [this] { return !asking_; })) return false;
  asking_ = true;
  absl::StatusOr<bool> approved;
  while (!approved.ok() && !stop.stop_requested()) {
    ForgetGoneHosts();
    if (hosts_.empty()) {
      NoteUnasked(request.attempt());
      break;
    }
    const std::shared_ptr<jobs::Channel> host = hosts_.back();
    jobs::Question question;
    question.set_id(++questions_);
    *question.mutable_request() = request;
    lock.unlock();
    approved = PutQuestion(*host, std::move(question), stop);
    lock.lock();
  }
  asking_ = false;
  turn_ended_.notify_all();
  return approved.value_or(false);
}

void ApprovalRelay::ForgetGoneHosts() {
  std::erase_if(hosts_, [](const auto& host) { return host->PeerHasGone(); });
}

void ApprovalRelay::NoteUnasked(const v1::Violation& attempt) {
  if (unasked_subjects_.size() < kMaxUnaskedSubjects) {
    unasked_subjects_.insert(attempt.subject());
  }
}

void ApprovalRelay::MarkUnasked(v1::RunResult& result) {
  const std::lock_guard lock(mutex_);
  for (v1::Violation& violation : *result.mutable_violations()) {
    if (violation.refusal().reason() != v1::APPROVAL_DECLINED ||
        !unasked_subjects_.contains(violation.subject())) {
      continue;
    }
    violation.mutable_refusal()->set_reason(v1::NOBODY_TO_ASK);
    violation.mutable_refusal()->set_message(absl::StrCat(
        violation.subject(), " needs approval, and no host was attached"));
  }
}

}  // namespace bailiff::supervisor
