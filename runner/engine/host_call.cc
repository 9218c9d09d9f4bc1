#include "runner/engine/host_call.h"

#include <algorithm>
#include <utility>

#include "base/thread.h"

namespace bailiff {

HostCall::HostCall(Work work, std::function<void()> on_answer) {
  shared_->on_answer = std::move(on_answer);
  const auto finish = [shared = shared_](absl::Status answer) {
    const std::lock_guard lock(shared->mutex);
    shared->answer = std::move(answer);
    shared->answered.notify_all();
    if (shared->on_answer) shared->on_answer();
  };
  absl::StatusOr<std::thread> thread =
      StartThread([finish, work = std::move(work),
                   stop = shared_->stop.get_token()] { finish(work(stop)); });
  if (thread.ok()) {
    thread->detach();
  } else {
    finish(thread.status());
  }
}

HostCall::~HostCall() {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->on_answer = nullptr;
    if (shared_->answer) return;
  }
  shared_->stop.request_stop();
}

std::optional<absl::Status> HostCall::answer() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->answer;
}

std::optional<absl::Status> HostCall::Wait(absl::Duration limit,
                                           std::stop_token stop) const {
  std::unique_lock lock(shared_->mutex);
  // The standard clock overflows on a longer wait.
  limit = std::min(limit, absl::Hours(24 * 365));
  shared_->answered.wait_for(lock, std::move(stop),
                             absl::ToChronoNanoseconds(limit),
                             [this] { return shared_->answer.has_value(); });
  return shared_->answer;
}

HostCall::Work AskFor(ApprovalCallback approve, v1::ApprovalRequest question) {
  return [approve = std::move(approve),
          question = std::move(question)](std::stop_token stop) {
    return approve(question, std::move(stop))
               ? absl::OkStatus()
               : absl::PermissionDeniedError("the host did not approve it");
  };
}

absl::StatusOr<std::string> AskForSecretWithin(
    const CredentialCallback& credential, absl::Duration limit,
    const v1::CredentialRequest& request, std::stop_token stop) {
  const auto secret = std::make_shared<absl::StatusOr<std::string>>();
  const std::optional<absl::Status> answer =
      HostCall([=](std::stop_token given_up) {
        *secret = credential(request, std::move(given_up));
        return secret->status();
      }).Wait(limit, std::move(stop));
  if (!answer) return absl::DeadlineExceededError("the host gave no secret");
  return answer->ok() ? *secret : *answer;
}

}  // namespace bailiff
