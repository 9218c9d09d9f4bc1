#include "serve/c/callbacks.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "base/json/print.h"
#include "base/thread.h"

namespace bailiff::serve {

absl::Status HostCallbacks::Notify(absl::string_view method,
                                   const google::protobuf::Message& notice) {
  const CallRegistry::Call call(calls_, {});
  if (calls_.closed()) return absl::CancelledError("the service is closed");
  if (on_notice_ == nullptr) {
    return absl::FailedPreconditionError("bailiff_open was given no on_notice");
  }
  const std::string message = Encode(notice);
  on_notice_(context_, std::string(method).c_str(), message.c_str(),
             message.size());
  return absl::OkStatus();
}

bool HostCallbacks::Ask(
    absl::string_view kind, const google::protobuf::Message& question,
    const std::stop_token& stop,
    absl::FunctionRef<void(const char*, const std::string&)> ask) {
  const CallRegistry::Call call(calls_, {});
  if (calls_.closed()) return false;
  v1::CancelRequest withdrawal;
  withdrawal.set_call_id(absl::StrCat(kind, "-", ++last_question_));
  const std::string message = Encode(question);
  absl::StatusOr<std::thread> withdrawing;
  {
    // The thread that stops the token supervises a run, and must not wait for
    // the host.
    const std::stop_callback on_stop(stop, [&] {
      withdrawing = StartThread([&] {
        if (on_notice_ == nullptr) return;
        const std::string notice = Encode(withdrawal);
        on_notice_(context_, "Cancel", notice.c_str(), notice.size());
      });
    });
    if (!stop.stop_requested()) ask(withdrawal.call_id().c_str(), message);
  }
  if (withdrawing.ok()) withdrawing->join();
  return !stop.stop_requested();
}

v1::ApprovalAnswer HostCallbacks::Approve(const v1::ApprovalQuestion& question,
                                          std::stop_token stop) {
  v1::ApprovalAnswer answer;
  int bits = 0;
  const auto ask = [&](const char* id, const std::string& message) {
    on_approval_(context_, id, message.c_str(), message.size(), &bits);
  };
  if (on_approval_ == nullptr || !Ask("approval", question, stop, ask) ||
      (bits & ~(BAILIFF_APPROVED | BAILIFF_REMEMBER)) != 0) {
    return answer;
  }
  answer.set_approved((bits & BAILIFF_APPROVED) != 0);
  answer.set_remember((bits & BAILIFF_REMEMBER) != 0);
  return answer;
}

v1::CredentialAnswer HostCallbacks::GetCredential(
    const v1::CredentialQuestion& question, std::stop_token stop) {
  constexpr size_t kRoom = 16 << 10;
  v1::CredentialAnswer answer;
  const bailiff_on_credential on_credential = on_credential_;
  std::string secret(kRoom, '\0');
  size_t size = 0;
  const auto ask = [&](const char* id, const std::string& message) {
    on_credential(context_, id, message.c_str(), message.size(), secret.data(),
                  kRoom, &size);
  };
  if (on_credential != nullptr && Ask("credential", question, stop, ask) &&
      size <= kRoom) {
    answer.set_secret(secret.substr(0, size));
  }
  return answer;
}

std::string HostCallbacks::Encode(
    const google::protobuf::Message& message) const {
  return protobuf_ ? message.SerializeAsString() : json::Print(message);
}

}  // namespace bailiff::serve
