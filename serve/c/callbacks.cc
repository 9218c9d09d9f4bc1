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

v1::ApprovalAnswer HostCallbacks::Approve(const v1::ApprovalQuestion& question,
                                          std::stop_token stop) {
  v1::ApprovalAnswer answer;
  const CallRegistry::Call call(calls_, {});
  if (calls_.closed() || on_approval_ == nullptr) return answer;
  v1::CancelRequest withdrawal;
  withdrawal.set_call_id(absl::StrCat("approval-", ++last_question_));
  const std::string message = Encode(question);
  absl::StatusOr<std::thread> withdrawing;
  int bits = 0;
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
    if (!stop.stop_requested()) {
      on_approval_(context_, withdrawal.call_id().c_str(), message.c_str(),
                   message.size(), &bits);
    }
  }
  if (withdrawing.ok()) withdrawing->join();
  const bool proper = (bits & ~(BAILIFF_APPROVED | BAILIFF_REMEMBER)) == 0;
  if (!proper || stop.stop_requested()) return answer;
  answer.set_approved((bits & BAILIFF_APPROVED) != 0);
  answer.set_remember((bits & BAILIFF_REMEMBER) != 0);
  return answer;
}

std::string HostCallbacks::Encode(
    const google::protobuf::Message& message) const {
  return protobuf_ ? message.SerializeAsString() : json::Print(message);
}

}  // namespace bailiff::serve
