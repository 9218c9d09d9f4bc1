#include "serve/approvals.h"

#include <mutex>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/sha256.h"

namespace bailiff::serve {
namespace {

// The same for the same question, whatever the limits or the parent process. A
// plan holds its scripts' bodies, so a changed script is a new question.
std::string QuestionKey(v1::ApprovalRequest request) {
  if (request.has_plan()) {
    request.mutable_plan()->clear_limits();
    request.mutable_plan()->clear_audit_id();
  }
  if (request.has_attempt()) {
    request.mutable_attempt()->clear_parent();
    request.mutable_attempt()->clear_count();
  }
  return Sha256(request.SerializeAsString());
}

class RememberedAnswers {
 public:
  std::optional<bool> Find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = answers_.find(key);
    if (found == answers_.end()) return std::nullopt;
    return found->second;
  }

  // When full, the client is simply asked again.
  void Add(const std::string& key, bool approved) {
    constexpr size_t kMostAnswers = 10'000;
    const std::lock_guard lock(mutex_);
    if (answers_.size() < kMostAnswers) answers_[key] = approved;
  }

 private:
  std::mutex mutex_;
  absl::flat_hash_map<std::string, bool> answers_;
};

}  // namespace

Asker AskClient(std::shared_ptr<Client> client, std::string runner_id) {
  return [client = std::move(client), runner_id = std::move(runner_id),
          memory = std::make_shared<RememberedAnswers>()](
             const std::string& call_id) -> ApprovalCallback {
    return [=](const v1::ApprovalRequest& request, std::stop_token stop) {
      const std::string key = QuestionKey(request);
      if (const std::optional<bool> known = memory->Find(key)) return *known;
      v1::ApprovalQuestion question;
      question.set_runner_id(runner_id);
      question.set_call_id(call_id);
      *question.mutable_request() = request;
      const v1::ApprovalAnswer answer =
          client->Approve(question, std::move(stop));
      if (answer.remember()) memory->Add(key, answer.approved());
      return answer.approved();
    };
  };
}

CredentialCallback AskClientForSecrets(std::shared_ptr<Client> client,
                                       std::string runner_id) {
  return [client = std::move(client), runner_id = std::move(runner_id)](
             const v1::CredentialRequest& request, std::stop_token stop) {
    v1::CredentialQuestion question;
    question.set_runner_id(runner_id);
    *question.mutable_request() = request;
    return std::string(
        client->GetCredential(question, std::move(stop)).secret());
  };
}

}  // namespace bailiff::serve
