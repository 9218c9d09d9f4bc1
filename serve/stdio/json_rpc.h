#ifndef BAILIFF_SERVE_STDIO_JSON_RPC_H_
#define BAILIFF_SERVE_STDIO_JSON_RPC_H_

// JSON-RPC 2.0 with one message a line, whatever its methods are.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/service.pb.h"
#include "base/json/value.h"

namespace bailiff::serve {

inline constexpr size_t kMaxBatch = 100;

struct MessageId {
  enum Form : uint8_t { kNull, kNumber, kString };

  // Null, unless the value is a number or a string.
  static MessageId Of(const json::Value& value);
  std::string ToJson() const;
  bool operator==(const MessageId&) const = default;

  Form form = kNull;
  std::string text;
};

struct JsonRpcMessage {
  // Unset for a notification.
  std::optional<MessageId> id;
  // Why it is no request and no answer.
  std::optional<v1::CallError> fault;
  // Unset for an answer.
  std::optional<std::string> method;
  // A request's params or an answer's result. Null for an error's answer.
  json::Value body;
};

struct JsonRpcLine {
  std::vector<JsonRpcMessage> messages;
  bool batch = false;
  size_t bytes = 0;
};

class JsonRpcReader {
 public:
  // Consumes the front of `input`: as far as the end of one line, or all of
  // it. At most `kMaxRequestBytes` are ever kept.
  std::optional<JsonRpcLine> Read(absl::string_view& input);
  // For what is left when the input ends.
  std::optional<JsonRpcLine> Finish();

 private:
  std::string line_;
  // The rest of a line that was too long.
  bool skipping_ = false;
};

// One line from the lines that answer a batch.
std::string JoinJsonRpcBatch(const std::vector<std::string>& replies);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_STDIO_JSON_RPC_H_
