#include "sandbox/net/proxy/http_parser.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace bailiff::net {
namespace {

namespace http = boost::beast::http;

absl::Status MalformedHttp(absl::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat("malformed HTTP: ", why));
}

absl::Status HeadTooLarge() {
  return absl::ResourceExhaustedError(
      absl::StrCat("the HTTP header is over the limit of ", kMaxHttpHeadBytes,
                   " bytes or ", kMaxHttpFields, " fields"));
}

}  // namespace

// What has been parsed, of a request or a response.
class HttpParser::Message {
 public:
  virtual ~Message() = default;

  // Returns how many of the bytes it took.
  virtual absl::StatusOr<size_t> Put(absl::string_view bytes) = 0;

  HttpHead head;
  std::vector<HttpField> trailers;
  std::string body;
  // Of the body or of its current chunk.
  uint64_t content_left = 0;
  bool has_head = false;
  bool ends_at_close = false;
  bool done = false;
};

template <bool kIsRequest>
class HttpParser::BeastMessage final : public Message,
                                       private http::basic_parser<kIsRequest> {
 public:
  explicit BeastMessage(bool without_body) {
    // Room for the returns that bare line feeds are given.
    this->header_limit(2 * kMaxHttpHeadBytes);
    this->body_limit(UINT64_MAX);
    this->skip(without_body);
  }

  absl::StatusOr<size_t> Put(absl::string_view bytes) override {
    Error error;
    const size_t taken =
        this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    if (error == http::error::header_limit) return HeadTooLarge();
    if (error && error != http::error::need_more) {
      return MalformedHttp(error.message());
    }
    return taken;
  }

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;

  void on_request_impl(http::verb, Text method, Text target, int version,
                       Error&) override {
    head.method = std::string(method);
    head.target = std::string(target);
    head.version = absl::StrCat("HTTP/1.", version % 10);
  }

  void on_response_impl(int status, Text reason, int version, Error&) override {
    head.status = status;
    head.reason = std::string(reason);
    head.version = absl::StrCat("HTTP/1.", version % 10);
  }

  void on_field_impl(http::field, Text name, Text value,
                     Error& error) override {
    std::vector<HttpField>& fields = has_head ? trailers : head.fields;
    if (fields.size() == kMaxHttpFields) error = http::error::header_limit;
    fields.push_back({std::string(name), std::string(value)});
  }

  // An override in Boost 1.91. Debian's gives trailers to the one above.
  void on_trailer_field_impl(http::field field, Text name, Text value,
                             Error& error) {
    on_field_impl(field, name, value, error);
  }

  void on_header_impl(Error&) override {
    has_head = true;
    head.chunked = this->chunked();
    if (const auto length = this->content_length()) {
      content_left = head.content_length.emplace(*length);
    }
    ends_at_close = this->need_eof();
    if (ends_at_close) content_left = UINT64_MAX;
  }

  void on_body_init_impl(const boost::optional<uint64_t>&, Error&) override {}

  size_t on_body_impl(Text piece, Error&) override {
    body.append(piece.data(), piece.size());
    content_left -= piece.size();
    return piece.size();
  }

  void on_chunk_header_impl(uint64_t size, Text, Error&) override {
    content_left = size;
  }

  size_t on_chunk_body_impl(uint64_t, Text piece, Error& error) override {
    return on_body_impl(piece, error);
  }

  void on_finish_impl(Error&) override { done = true; }
};

HttpParser::HttpParser(Kind kind)
    : kind_(kind),
      message_(kind == kRequest
                   ? std::unique_ptr<Message>(new BeastMessage<true>(false))
                   : std::make_unique<BeastMessage<false>>(kind ==
                                                           kResponseToHead)) {}

HttpParser::~HttpParser() = default;

const HttpHead& HttpParser::head() const { return message_->head; }
bool HttpParser::done() const { return message_->done; }
bool HttpParser::ends_at_close() const { return message_->ends_at_close; }

const std::vector<HttpField>& HttpParser::trailers() const {
  return message_->trailers;
}

std::string HttpParser::TakeRest() { return std::exchange(rest_, {}); }

absl::StatusOr<bool> HttpParser::ReadHead(absl::string_view bytes) {
  while (!message_->has_head) {
    ASSIGN_OR_RETURN(const bool whole, GatherLine(bytes));
    if (!whole) return false;
    const bool blank = lines_ == "\r\n" || lines_.ends_with("\n\r\n");
    if (!head().version.empty()) {
      if (blank) RETURN_IF_ERROR(ParseLines());
    } else if (blank) {
      // Some clients end a body with one.
      lines_.clear();
    } else {
      // Servers leave out the reason with the space before it.
      if (kind_ != kRequest && std::ranges::count(lines_, ' ') == 1) {
        lines_.insert(lines_.size() - 2, " ");
      }
      RETURN_IF_ERROR(ParseLines());
      if (head().version.empty()) return MalformedHttp("bad first line");
    }
  }
  if (head().content_length && !head().Items("transfer-encoding").empty()) {
    return MalformedHttp("Transfer-Encoding beside Content-Length");
  }
  line_bytes_ = 0;
  rest_ = std::string(bytes);
  return true;
}

absl::StatusOr<std::string> HttpParser::ReadBody(absl::string_view more) {
  const std::string joined = rest_.empty() ? "" : absl::StrCat(rest_, more);
  absl::string_view bytes = rest_.empty() ? more : joined;
  while (!done() && !bytes.empty()) {
    if (message_->content_left > 0) {
      ASSIGN_OR_RETURN(const size_t taken, message_->Put(bytes));
      bytes.remove_prefix(taken);
      line_bytes_ = 0;
      continue;
    }
    ASSIGN_OR_RETURN(const bool whole, GatherLine(bytes));
    if (whole) RETURN_IF_ERROR(ParseLines());
  }
  rest_ = std::string(bytes);
  return std::exchange(message_->body, {});
}

absl::StatusOr<bool> HttpParser::GatherLine(absl::string_view& bytes) {
  const size_t end = bytes.find('\n');
  const bool whole = end != bytes.npos;
  const absl::string_view piece = bytes.substr(0, end);
  const size_t used = piece.size() + (whole ? 1 : 0);
  bytes.remove_prefix(used);
  line_bytes_ += used;
  if (line_bytes_ > kMaxHttpHeadBytes) return HeadTooLarge();
  // At once, since another protocol may never end the line.
  for (const char c : piece) {
    if (lines_.ends_with('\r')) return MalformedHttp("bad line ending");
    if (absl::ascii_iscntrl(c) && c != '\t' && c != '\r') {
      return MalformedHttp("bad character");
    }
    lines_ += c;
  }
  if (!whole) return false;
  if (!lines_.ends_with('\r')) {
    // Clients accept a response whose lines end in a bare LF.
    if (kind_ == kRequest) return MalformedHttp("bad line ending");
    lines_ += '\r';
  }
  lines_ += '\n';
  return true;
}

absl::Status HttpParser::ParseLines() {
  ASSIGN_OR_RETURN(const size_t taken, message_->Put(lines_));
  lines_.erase(0, taken);
  return absl::OkStatus();
}

}  // namespace bailiff::net
