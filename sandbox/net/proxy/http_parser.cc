#include "sandbox/net/proxy/http_parser.h"

#include <boost/beast/http/basic_parser.hpp>
#include <optional>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"

namespace bailiff::net {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

struct ParsedMessage {
  HttpHead head;
  bool has_head = false;
  std::string body;
  bool done = false;
};

// Beast has one parser type for requests and one for responses.
class AnyParser {
 public:
  virtual ~AnyParser() = default;
  virtual size_t Put(absl::string_view bytes, BeastError& error) = 0;
};

template <bool kIsRequest>
class BeastParser : public AnyParser, http::basic_parser<kIsRequest> {
 public:
  explicit BeastParser(ParsedMessage& message) : message_(message) {
    this->header_limit(kMaxHttpHeadBytes);
    this->body_limit(UINT64_MAX);
  }

  size_t Put(absl::string_view bytes, BeastError& error) override {
    size_t used = 0;
    try {
      used = this->put(boost::asio::const_buffer(bytes.data(), bytes.size()),
                       error);
    } catch (const std::length_error&) {
      // How Boost 1.74 reports a long field that is folded over several lines.
      error = http::error::header_limit;
    }
    message_.done = !error && this->is_done();
    return used;
  }

 private:
  void SetVersion(int version) {
    message_.head.version = version == 10 ? "HTTP/1.0" : "HTTP/1.1";
  }
  void on_request_impl(http::verb, BeastText method, BeastText target,
                       int version, BeastError&) override {
    message_.head.method = std::string(method);
    message_.head.target = std::string(target);
    SetVersion(version);
  }
  void on_response_impl(int status, BeastText reason, int version,
                        BeastError&) override {
    message_.head.status = status;
    message_.head.reason = std::string(reason);
    SetVersion(version);
  }
  void on_field_impl(http::field, BeastText name, BeastText value,
                     BeastError& error) override {
    // Trailers come here too, and are dropped.
    if (message_.has_head) return;
    if (message_.head.fields.size() == kMaxHttpFields) {
      error = http::error::header_limit;
    }
    message_.head.fields.push_back({std::string(name), std::string(value)});
  }
  void on_header_impl(BeastError&) override {
    message_.has_head = true;
    message_.head.chunked = this->chunked();
    if (const auto length = this->content_length()) {
      message_.head.content_length = *length;
    }
  }
  size_t on_body_impl(BeastText body, BeastError&) override {
    message_.body.append(body.data(), body.size());
    return body.size();
  }
  size_t on_chunk_body_impl(uint64_t, BeastText body,
                            BeastError& error) override {
    return on_body_impl(body, error);
  }
  void on_body_init_impl(const boost::optional<uint64_t>&,
                         BeastError&) override {}
  void on_chunk_header_impl(uint64_t, BeastText, BeastError&) override {}
  void on_finish_impl(BeastError&) override {}

  ParsedMessage& message_;
};

// Clients accept a response whose lines end in a bare LF, or whose status has
// no space after it. Beast does not.
class HeadMender {
 public:
  std::string Mend(absl::string_view bytes) {
    constexpr size_t kBareStatusBytes = sizeof "HTTP/1.1 200" - 1;
    std::string mended;
    while (!ended_) {
      const size_t end = bytes.find('\n');
      absl::StrAppend(&line_, bytes.substr(0, end));
      if (end == absl::string_view::npos) return mended;
      bytes.remove_prefix(end + 1);
      const absl::string_view line = absl::StripSuffix(line_, "\r");
      const bool bare =
          std::exchange(first_, false) && line.size() == kBareStatusBytes;
      absl::StrAppend(&mended, line, bare ? " \r\n" : "\r\n");
      ended_ = line.empty();
      line_.clear();
    }
    return absl::StrCat(mended, bytes);
  }

  size_t held_bytes() const { return line_.size(); }

 private:
  std::string line_;
  bool first_ = true;
  bool ended_ = false;
};

absl::Status HeadTooLarge() {
  return absl::ResourceExhaustedError(
      absl::StrCat("the HTTP header is over the limit of ", kMaxHttpHeadBytes,
                   " bytes or ", kMaxHttpFields, " fields"));
}

}  // namespace

class HttpParser::Impl {
 public:
  explicit Impl(Kind kind) {
    if (kind == kRequest) {
      parser_ = std::make_unique<BeastParser<true>>(message);
    } else {
      parser_ = std::make_unique<BeastParser<false>>(message);
      mender.emplace();
    }
  }

  // Parses until `goal` is true or more bytes are needed. Returns how many were
  // used.
  absl::StatusOr<size_t> Parse(absl::string_view bytes, const bool& goal) {
    unparsed.append(bytes.data(), bytes.size());
    size_t used = 0;
    while (!goal && used < unparsed.size()) {
      BeastError error;
      used += parser_->Put(absl::string_view(unparsed).substr(used), error);
      if (error == http::error::need_more) break;
      if (error == http::error::header_limit) return HeadTooLarge();
      if (error) {
        return absl::InvalidArgumentError("malformed HTTP: " + error.message());
      }
    }
    unparsed.erase(0, used);
    return used;
  }

  ParsedMessage message;
  std::string unparsed;
  size_t head_bytes = 0;
  // For a response.
  std::optional<HeadMender> mender;

 private:
  std::unique_ptr<AnyParser> parser_;
};

HttpParser::HttpParser(Kind kind) : impl_(std::make_unique<Impl>(kind)) {}
HttpParser::~HttpParser() = default;

absl::StatusOr<bool> HttpParser::ReadHead(absl::string_view bytes) {
  const bool& complete = impl_->message.has_head;
  std::optional<HeadMender>& mender = impl_->mender;
  std::string mended;
  if (mender) bytes = mended = mender->Mend(bytes);
  ASSIGN_OR_RETURN(const size_t used, impl_->Parse(bytes, complete));
  // Beast's own limit does not count the lines that it has finished with.
  impl_->head_bytes += used;
  const size_t unfinished =
      complete ? 0
               : impl_->unparsed.size() + (mender ? mender->held_bytes() : 0);
  if (impl_->head_bytes + unfinished > kMaxHttpHeadBytes) return HeadTooLarge();
  return complete;
}

const HttpHead& HttpParser::head() const { return impl_->message.head; }

absl::StatusOr<std::string> HttpParser::ReadBody(absl::string_view bytes) {
  RETURN_IF_ERROR(impl_->Parse(bytes, impl_->message.done).status());
  if (done()) impl_->unparsed.clear();
  // A chunk's size line, or trailers, without an end.
  if (impl_->unparsed.size() > kMaxHttpHeadBytes) return HeadTooLarge();
  return std::exchange(impl_->message.body, {});
}

bool HttpParser::done() const { return impl_->message.done; }

std::string HttpParser::TakeRest() {
  return std::exchange(impl_->unparsed, {});
}

}  // namespace bailiff::net
