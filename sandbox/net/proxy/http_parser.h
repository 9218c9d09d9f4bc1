#ifndef BAILIFF_SANDBOX_NET_PROXY_HTTP_PARSER_H_
#define BAILIFF_SANDBOX_NET_PROXY_HTTP_PARSER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sandbox/net/proxy/http_head.h"

namespace bailiff::net {

inline constexpr size_t kMaxHttpHeadBytes = 64 << 10;
// A short field takes far more memory than its bytes.
inline constexpr size_t kMaxHttpFields = 256;

// Reads one HTTP/1 message in pieces of any size, with Boost.Beast. A malformed
// message is InvalidArgument, and a head over the limit is ResourceExhausted.
// After an error, it is not to be called again.
class HttpParser {
 public:
  enum Kind : uint8_t { kRequest, kResponse, kResponseToHead };

  explicit HttpParser(Kind kind);
  ~HttpParser();

  // Returns whether the head is now complete. Not to be called after that.
  absl::StatusOr<bool> ReadHead(absl::string_view bytes);
  const HttpHead& head() const;

  // After the head: what these and any earlier bytes add to the body, without
  // its framing.
  absl::StatusOr<std::string> ReadBody(absl::string_view more);
  bool done() const;
  // The body goes on until the connection closes, and so is never `done`.
  bool ends_at_close() const;
  const std::vector<HttpField>& trailers() const;

  // The bytes that followed the head or, after `ReadBody`, the message.
  std::string TakeRest();

 private:
  class Message;
  template <bool kIsRequest>
  class BeastMessage;

  // Moves `bytes` to `lines_` as far as the end of a line, if there is one.
  absl::StatusOr<bool> GatherLine(absl::string_view& bytes);
  absl::Status ParseLines();

  const Kind kind_;
  const std::unique_ptr<Message> message_;
  // What Beast has yet to take. It is given only whole lines.
  std::string lines_;
  // Of the head, of the lines between two chunks, or of the trailers.
  size_t line_bytes_ = 0;
  std::string rest_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_PROXY_HTTP_PARSER_H_
