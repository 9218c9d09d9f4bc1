#ifndef BAILIFF_SANDBOX_NET_PROXY_HTTP_PARSER_H_
#define BAILIFF_SANDBOX_NET_PROXY_HTTP_PARSER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::net {

inline constexpr size_t kMaxHttpHeadBytes = 64 << 10;
// A short field takes far more memory than its bytes.
inline constexpr size_t kMaxHttpFields = 256;

struct HttpField {
  std::string name;
  std::string value;
};

// No part of it can hold CR, LF or NUL.
struct HttpHead {
  // Of every field with this name, split at commas and in lower case.
  std::vector<std::string> Items(absl::string_view name) const;

  // Of a request.
  std::string method;
  std::string target;
  // Of a response.
  int status = 0;
  std::string reason;

  // "HTTP/1.0" or "HTTP/1.1".
  std::string version;
  std::vector<HttpField> fields;
  bool chunked = false;
  std::optional<uint64_t> content_length;
};

// Reads one HTTP/1 message in pieces of any size. A malformed message is
// InvalidArgument, and a head over the limit is ResourceExhausted.
class HttpParser {
 public:
  enum Kind : uint8_t { kRequest, kResponse };

  explicit HttpParser(Kind kind) : kind_(kind) {}

  // Returns whether the head is now complete. Not to be called after that.
  absl::StatusOr<bool> ReadHead(absl::string_view bytes);
  const HttpHead& head() const { return head_; }

  // After the head: what these and any earlier bytes add to the body, without
  // its framing. Without a length or chunks there is none. Whatever follows the
  // message is dropped.
  absl::StatusOr<std::string> ReadBody(absl::string_view more);
  bool done() const { return next_ == kNothing; }

  // After the head, in place of `ReadBody`: the bytes that followed it.
  std::string TakeRest();

 private:
  enum Part : uint8_t {
    kFirstLine,
    kField,
    kChunkSize,
    kContent,
    kChunkEnd,
    kTrailer,
    kNothing,
  };

  // Consumes `bytes` as far as the end of a line.
  absl::Status ReadLine(absl::string_view& bytes);
  absl::Status TakeLine(const std::string& line);
  static absl::Status AddField(const std::string& line,
                               std::vector<HttpField>& fields);
  absl::Status EndHead();

  const Kind kind_;
  Part next_ = kFirstLine;
  HttpHead head_;
  // Checked like the head's fields, and never passed on.
  std::vector<HttpField> trailers_;
  // The start of a line whose end has not come.
  std::string line_;
  // Of the head, of the lines between two chunks, or of the trailers.
  size_t line_bytes_ = 0;
  uint64_t content_left_ = 0;
  std::string rest_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_PROXY_HTTP_PARSER_H_
