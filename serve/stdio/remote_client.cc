#include "serve/stdio/remote_client.h"

#include "absl/strings/str_cat.h"

namespace bailiff::serve {

absl::Status RemoteClient::Notify(absl::string_view method,
                                  const google::protobuf::Message& notice) {
  return channel_->Write(codec_->Request(std::nullopt, method, notice));
}

v1::ApprovalAnswer RemoteClient::Approve(const v1::ApprovalQuestion& question,
                                         std::stop_token stop) {
  std::unique_lock lock(mutex_);
  if (no_more_answers_) return {};
  const std::string id = absl::StrCat("approval-", ++last_question_);
  const std::optional<v1::ApprovalAnswer>& slot = questions_[id];
  lock.unlock();
  const bool sent =
      channel_->Write(codec_->Request(id, "Approve", question)).ok();
  lock.lock();
  answered_.wait(lock, stop, [&] { return !sent || slot || no_more_answers_; });
  const std::optional<v1::ApprovalAnswer> answer = slot;
  questions_.erase(id);
  lock.unlock();
  if (answer) return *answer;
  v1::CancelRequest withdrawal;
  withdrawal.set_call_id(id);
  Notify("Cancel", withdrawal).IgnoreError();
  return {};
}

void RemoteClient::TakeAnswer(const std::string& id,
                              const v1::ApprovalAnswer& answer) {
  const std::lock_guard lock(mutex_);
  const auto question = questions_.find(id);
  if (question == questions_.end() || question->second) return;
  question->second = answer;
  answered_.notify_all();
}

void RemoteClient::ExpectNoMoreAnswers() {
  const std::lock_guard lock(mutex_);
  no_more_answers_ = true;
  answered_.notify_all();
}

}  // namespace bailiff::serve
