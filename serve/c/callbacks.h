#ifndef BAILIFF_SERVE_C_CALLBACKS_H_
#define BAILIFF_SERVE_C_CALLBACKS_H_

#include <atomic>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "bailiff/bailiff.h"
#include "base/threads/call_registry.h"
#include "serve/client.h"

namespace bailiff::serve {

// A C host's callbacks, as the service's client.
class HostCallbacks : public Client {
 public:
  HostCallbacks(bailiff_on_notice on_notice, bailiff_on_approval on_approval,
                void* context, bool protobuf)
      : on_notice_(on_notice),
        on_approval_(on_approval),
        context_(context),
        protobuf_(protobuf) {}

  absl::Status Notify(absl::string_view method,
                      const google::protobuf::Message& notice) override;
  v1::ApprovalAnswer Approve(const v1::ApprovalQuestion& question,
                             std::stop_token stop) override;
  v1::CredentialAnswer GetCredential(const v1::CredentialQuestion& question,
                                     std::stop_token stop) override;

  void SetOnCredential(bailiff_on_credential callback) {
    on_credential_ = callback;
  }

  // Once this returns, the host may free its context.
  void Close() { calls_.Close(); }

 private:
  // Calls `ask` with an id and the encoded question. False if the answer is no
  // longer wanted.
  bool Ask(absl::string_view kind, const google::protobuf::Message& question,
           const std::stop_token& stop,
           absl::FunctionRef<void(const char*, const std::string&)> ask);
  std::string Encode(const google::protobuf::Message& message) const;

  const bailiff_on_notice on_notice_;
  const bailiff_on_approval on_approval_;
  std::atomic<bailiff_on_credential> on_credential_ = nullptr;
  void* const context_;
  const bool protobuf_;
  std::atomic<uint64_t> last_question_ = 0;
  CallRegistry calls_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_C_CALLBACKS_H_
