#ifndef BAILIFF_SERVE_CLIENT_H_
#define BAILIFF_SERVE_CLIENT_H_

#include <stop_token>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/service.pb.h"
#include "google/protobuf/message.h"

namespace bailiff::serve {

// The service's way to its client: BailiffClient in
// proto/bailiff/v1/service.proto. It is called from many threads, and perhaps
// after the service is gone.
class Client {
 public:
  virtual ~Client() = default;

  // Waits while the client is behind, which holds back whoever produces.
  virtual absl::Status Notify(absl::string_view method,
                              const google::protobuf::Message& notice) = 0;

  // Without a proper answer, it gives one that approves nothing.
  virtual v1::ApprovalAnswer Approve(const v1::ApprovalQuestion& question,
                                     std::stop_token stop) = 0;

  // Without a proper answer, or a way to ask, it gives no secret.
  virtual v1::CredentialAnswer GetCredential(const v1::CredentialQuestion&,
                                             std::stop_token) {
    return {};
  }
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_CLIENT_H_
