#ifndef BAILIFF_SERVE_STDIO_CODEC_H_
#define BAILIFF_SERVE_STDIO_CODEC_H_

// The two ways of writing the service's messages as a stream of bytes.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/service.pb.h"
#include "google/protobuf/message.h"
#include "serve/service.h"
#include "serve/stdio/json_rpc.h"

namespace bailiff::serve {

// The id of each GetCredential starts so, which tells its answer's type.
inline constexpr absl::string_view kCredentialIds = "credential-";

inline bool AnswersCredential(const std::optional<MessageId>& id) {
  return id && absl::StartsWith(id->text, kCredentialIds);
}

// One message from the client: a call, its answer to a question, or neither.
struct Incoming {
  // Unset for a notification, which gets no reply even if it is faulty.
  std::optional<MessageId> id;
  std::variant<v1::CallError, Call, v1::ApprovalAnswer, v1::CredentialAnswer>
      content;
};

// For a transport that frames its messages itself.
Incoming ReadJsonMessage(JsonRpcMessage message);
Incoming ReadFrame(const std::string& bytes);

// What one line or frame held.
struct Delivery {
  std::vector<Incoming> messages;
  // The replies go back together.
  bool batch = false;
  size_t bytes = 0;
};

// Decoding is for one thread, and the const methods are for any.
class Codec {
 public:
  virtual ~Codec() = default;

  // Consumes the front of `input`: as far as the end of one delivery, or all
  // of it. At most `kMaxRequestBytes` are ever kept.
  virtual std::optional<Delivery> Decode(absl::string_view& input) = 0;
  // For what is left when the input ends.
  virtual std::optional<Delivery> Finish() = 0;

  // Each of these gives the bytes to send.
  virtual std::string Result(const MessageId& id,
                             const google::protobuf::Message& result) const = 0;
  virtual std::string Error(const MessageId& id,
                            const v1::CallError& error) const = 0;
  // Without an id, it is a notification.
  virtual std::string Request(
      const std::optional<std::string>& id, absl::string_view method,
      const google::protobuf::Message& params) const = 0;
  // From `Result` and `Error`, for one batch.
  virtual std::string Batch(const std::vector<std::string>& replies) const = 0;
};

// JSON-RPC 2.0, one message a line.
std::unique_ptr<Codec> MakeJsonRpcCodec();

// A v1::Frame after its length as a varint.
std::unique_ptr<Codec> MakeFrameCodec();

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_STDIO_CODEC_H_
