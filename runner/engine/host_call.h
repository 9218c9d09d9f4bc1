#ifndef BAILIFF_RUNNER_ENGINE_HOST_CALL_H_
#define BAILIFF_RUNNER_ENGINE_HOST_CALL_H_

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "bailiff/runner.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff {

// One call of a host's callback, on a thread of its own so that it can be given
// up. Destroying this stops the callback's token and does not wait for it.
class HostCall {
 public:
  using Work = std::function<absl::Status(std::stop_token)>;

  // `on_answer` runs on that thread, and never after this is destroyed.
  explicit HostCall(Work work, std::function<void()> on_answer = nullptr);
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;
  ~HostCall();

  // Empty until the callback has returned, and after a wait that is given up.
  std::optional<absl::Status> answer() const;
  std::optional<absl::Status> Wait(absl::Duration limit,
                                   std::stop_token stop) const;

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable_any answered;
    std::optional<absl::Status> answer;
    std::function<void()> on_answer;
    std::stop_source stop;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

// The work of asking for approval. It succeeds if the host says yes.
HostCall::Work AskFor(ApprovalCallback approve, v1::ApprovalRequest question);

// Calls `credential`, and gives it up after `limit`.
absl::StatusOr<std::string> AskForSecretWithin(
    const CredentialCallback& credential, absl::Duration limit,
    const v1::CredentialRequest& request, std::stop_token stop);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_HOST_CALL_H_
