// Written here because the libraries that are small enough know only a fixed
// list of methods, and accept heads that two servers could read differently.

#include "sandbox/net/proxy/http_parser.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "re2/re2.h"

namespace bailiff::net {
namespace {

constexpr size_t kMaxFoldedFieldBytes = 4096;

// Each is a whole line, in which the only control character is the tab.
constinit const LazyRE2 kRequestLine = {
    R"(([\w!#$%&'*+.^`|~-]+) ([^ \t]+) (HTTP/1\.[01]))", RE2::Latin1};
constinit const LazyRE2 kStatusLine = {R"((HTTP/1\.[01]) (\d{3})(?: (.*))?)",
                                       RE2::Latin1};
constinit const LazyRE2 kFieldLine = {
    R"(([\w!#$%&'*+.^`|~-]+):[ \t]*(.*?)[ \t]*)", RE2::Latin1};
constinit const LazyRE2 kChunkSizeLine = {R"(([[:xdigit:]]+)(?:[ \t]*;.*)?)",
                                          RE2::Latin1};

absl::Status MalformedHttp(absl::string_view part) {
  return absl::InvalidArgumentError(absl::StrCat("malformed HTTP: bad ", part));
}

absl::Status HeadTooLarge() {
  return absl::ResourceExhaustedError(
      absl::StrCat("the HTTP header is over the limit of ", kMaxHttpHeadBytes,
                   " bytes or ", kMaxHttpFields, " fields"));
}

}  // namespace

std::vector<std::string> HttpHead::Items(absl::string_view name) const {
  std::vector<std::string> items;
  for (const HttpField& field : fields) {
    if (!absl::EqualsIgnoreCase(field.name, name)) continue;
    for (const absl::string_view item : absl::StrSplit(field.value, ',')) {
      items.push_back(absl::AsciiStrToLower(absl::StripAsciiWhitespace(item)));
    }
  }
  return items;
}

absl::StatusOr<bool> HttpParser::ReadHead(absl::string_view bytes) {
  while (next_ <= kField && !bytes.empty()) RETURN_IF_ERROR(ReadLine(bytes));
  rest_ = std::string(bytes);
  return next_ > kField;
}

absl::StatusOr<std::string> HttpParser::ReadBody(absl::string_view more) {
  const std::string joined = absl::StrCat(TakeRest(), more);
  std::string body;
  for (absl::string_view bytes = joined; !done() && !bytes.empty();) {
    if (next_ != kContent) {
      RETURN_IF_ERROR(ReadLine(bytes));
      continue;
    }
    const size_t size = std::min<uint64_t>(content_left_, bytes.size());
    body.append(bytes.data(), size);
    bytes.remove_prefix(size);
    content_left_ -= size;
    if (content_left_ == 0) next_ = head_.chunked ? kChunkEnd : kNothing;
  }
  return body;
}

std::string HttpParser::TakeRest() { return std::exchange(rest_, {}); }

absl::Status HttpParser::ReadLine(absl::string_view& bytes) {
  const size_t end = bytes.find('\n');
  const absl::string_view piece = bytes.substr(0, end);
  const size_t used = piece.size() + (end == bytes.npos ? 0 : 1);
  bytes.remove_prefix(used);
  line_bytes_ += used;
  if (line_bytes_ > kMaxHttpHeadBytes) return HeadTooLarge();
  // At once, since another protocol may never end the line.
  if (std::ranges::any_of(piece, [](char c) {
        return absl::ascii_iscntrl(c) && c != '\t' && c != '\r';
      })) {
    return MalformedHttp("character");
  }
  absl::StrAppend(&line_, piece);
  if (end == bytes.npos) return absl::OkStatus();

  std::string line = std::exchange(line_, {});
  const bool has_return = line.ends_with('\r');
  if (has_return) line.pop_back();
  // Clients accept a response whose lines end in a bare LF.
  if ((!has_return && kind_ == kRequest) || absl::StrContains(line, '\r')) {
    return MalformedHttp("line ending");
  }
  return TakeLine(line);
}

absl::Status HttpParser::TakeLine(const std::string& line) {
  switch (next_) {
    case kFirstLine: {
      next_ = kField;
      const bool valid =
          kind_ == kRequest ? RE2::FullMatch(line, *kRequestLine, &head_.method,
                                             &head_.target, &head_.version)
                            : RE2::FullMatch(line, *kStatusLine, &head_.version,
                                             &head_.status, &head_.reason);
      return valid ? absl::OkStatus() : MalformedHttp("first line");
    }
    case kField:
      return line.empty() ? EndHead() : AddField(line, head_.fields);
    case kChunkSize:
      if (!RE2::FullMatch(line, *kChunkSizeLine, RE2::Hex(&content_left_))) {
        return MalformedHttp("chunk size");
      }
      next_ = content_left_ == 0 ? kTrailer : kContent;
      line_bytes_ = 0;
      return absl::OkStatus();
    case kChunkEnd:
      next_ = kChunkSize;
      return line.empty() ? absl::OkStatus() : MalformedHttp("end of a chunk");
    default:
      if (!line.empty()) return AddField(line, trailers_);
      next_ = kNothing;
      return absl::OkStatus();
  }
}

absl::Status HttpParser::AddField(const std::string& line,
                                  std::vector<HttpField>& fields) {
  if (!fields.empty() && absl::ascii_isblank(line[0])) {
    std::string& value = fields.back().value;
    const absl::string_view more = absl::StripAsciiWhitespace(line);
    absl::StrAppend(&value, value.empty() || more.empty() ? "" : " ", more);
    return value.size() > kMaxFoldedFieldBytes ? HeadTooLarge()
                                               : absl::OkStatus();
  }
  if (fields.size() == kMaxHttpFields) return HeadTooLarge();
  HttpField& field = fields.emplace_back();
  return RE2::FullMatch(line, *kFieldLine, &field.name, &field.value)
             ? absl::OkStatus()
             : MalformedHttp("field");
}

absl::Status HttpParser::EndHead() {
  for (const std::string& item : head_.Items("content-length")) {
    if (!std::ranges::all_of(item, absl::ascii_isdigit) ||
        !absl::SimpleAtoi(item, &content_left_) ||
        head_.content_length.value_or(content_left_) != content_left_) {
      return MalformedHttp("Content-Length");
    }
    head_.content_length = content_left_;
  }
  const std::vector<std::string> codings = head_.Items("transfer-encoding");
  head_.chunked = !codings.empty() && codings.back() == "chunked";
  if (head_.chunked && head_.content_length) {
    return MalformedHttp("Transfer-Encoding, beside Content-Length");
  }
  next_ = content_left_ > 0 ? kContent : kNothing;
  if (head_.chunked) next_ = kChunkSize;
  line_bytes_ = 0;
  return absl::OkStatus();
}

}  // namespace bailiff::net
