#include "sandbox/net/proxy/http_exchange.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace bailiff::net {
namespace {

constexpr absl::string_view kHttpScheme = "http://";
constexpr uint16_t kHttpPort = 80;
// Heads that a server may send before the real one, in a single read.
constexpr int kMaxInterimResponses = 16;

// These describe one connection, and stop at a proxy.
constexpr absl::string_view kHopFields[] = {"connection",
                                            "keep-alive",
                                            "proxy-authenticate",
                                            "proxy-authorization",
                                            "proxy-connection",
                                            "te",
                                            "upgrade"};

struct UrlParts {
  absl::string_view authority;
  absl::string_view rest;
};

UrlParts SplitHttpUrl(absl::string_view url) {
  url.remove_prefix(kHttpScheme.size());
  const size_t end = std::min(url.find_first_of("/?#"), url.size());
  return {url.substr(0, end), url.substr(end)};
}

void AppendFields(const HttpHead& head, std::set<std::string> dropped,
                  std::string& out) {
  for (const absl::string_view name : kHopFields) dropped.emplace(name);
  for (const HttpField& field : head.fields) {
    if (dropped.contains(absl::AsciiStrToLower(field.name))) continue;
    absl::StrAppend(&out, field.name, ": ", field.value, "\r\n");
  }
}

absl::string_view ConnectionFields(bool websocket) {
  return websocket ? "Connection: Upgrade\r\nUpgrade: websocket\r\n"
                   : "Connection: close\r\n";
}

std::string AuthorizationField(const Route& route) {
  if (route.authorization.empty()) return "";
  return absl::StrCat("Proxy-Authorization: ", route.authorization, "\r\n");
}

absl::string_view StatusLineOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return "400 Bad Request";
    case absl::StatusCode::kPermissionDenied:
      return "403 Forbidden";
    case absl::StatusCode::kResourceExhausted:
      return "431 Request Header Fields Too Large";
    case absl::StatusCode::kDeadlineExceeded:
      return "504 Gateway Timeout";
    default:
      return "502 Bad Gateway";
  }
}

}  // namespace

absl::StatusOr<Target> TargetOfRequest(const HttpHead& request) {
  const bool tunnel = request.method == "CONNECT";
  if (!tunnel && !absl::StartsWithIgnoreCase(request.target, kHttpScheme)) {
    return absl::InvalidArgumentError(
        "this is a proxy: ask it for an http:// URL, or use CONNECT");
  }
  const absl::string_view text =
      tunnel ? request.target : SplitHttpUrl(request.target).authority;
  const std::optional<Authority> authority = SplitAuthority(text);
  if (!authority || (tunnel && !authority->port) ||
      absl::StrContains(text, '@')) {
    return absl::InvalidArgumentError(
        "the request's target is not a host and a port from 1 to 65535");
  }
  const std::vector<std::string> codings = request.Items("transfer-encoding");
  if (!codings.empty() && (codings.size() > 1 || !request.chunked)) {
    return absl::InvalidArgumentError(
        "a body needs either Content-Length or Transfer-Encoding: chunked");
  }
  return Target{std::string(authority->host),
                authority->port.value_or(kHttpPort), tunnel};
}

std::string HttpErrorResponse(const absl::Status& error) {
  const std::string body = absl::StrCat("bailiff: ", error.message(), "\n");
  return absl::StrCat("HTTP/1.1 ", StatusLineOf(error.code()),
                      "\r\nContent-Type: text/plain; charset=utf-8"
                      "\r\nConnection: close\r\nContent-Length: ",
                      body.size(), "\r\n\r\n", body);
}

std::string ConnectRequest(const Route& route, uint16_t port) {
  const std::string authority = absl::StrCat(route.host, ":", port);
  return absl::StrCat("CONNECT ", authority, " HTTP/1.1\r\nHost: ", authority,
                      "\r\n", AuthorizationField(route), "\r\n");
}

absl::Status UpstreamError(int http_status) {
  return absl::UnavailableError(
      absl::StrCat("the upstream proxy answered ", http_status,
                   http_status == 407
                       ? ": check the credentials in the host's proxy variables"
                       : ""));
}

HttpExchange::HttpExchange(HttpParser& request, Route route, uint16_t port)
    : request_(request),
      route_(std::move(route)),
      port_(port),
      wants_websocket_(request.head().Items("upgrade") ==
                       std::vector<std::string>{"websocket"}),
      response_(std::in_place, HttpParser::kResponse) {}

absl::StatusOr<std::string> HttpExchange::Begin() {
  if (route_.upstream &&
      absl::EqualsIgnoreCase(request_.head().method, "TRACE")) {
    return absl::InvalidArgumentError(
        "TRACE is refused: it would echo the upstream proxy's credentials");
  }
  std::string out = RequestHead();
  RETURN_IF_ERROR(PassBody("", out));
  return out;
}

std::string HttpExchange::RequestHead() const {
  const HttpHead& head = request_.head();
  const std::string authority =
      port_ == kHttpPort ? route_.host : absl::StrCat(route_.host, ":", port_);
  const absl::string_view path = SplitHttpUrl(head.target).rest;
  // The client's Host could name another site that shares the server.
  std::string out =
      absl::StrCat(head.method, " ",
                   route_.upstream ? absl::StrCat(kHttpScheme, authority) : "",
                   absl::StartsWith(path, "/") ? "" : "/", path, " ",
                   head.version, "\r\nHost: ", authority, "\r\n");
  std::set<std::string> dropped = {"host", "content-length",
                                   "transfer-encoding", "trailer"};
  for (std::string& name : head.Items("connection")) {
    dropped.insert(std::move(name));
  }
  AppendFields(head, std::move(dropped), out);
  if (head.chunked) {
    out += "Transfer-Encoding: chunked\r\n";
  } else if (head.content_length) {
    absl::StrAppend(&out, "Content-Length: ", *head.content_length, "\r\n");
  }
  absl::StrAppend(&out, ConnectionFields(wants_websocket_),
                  AuthorizationField(route_), "\r\n");
  return out;
}

absl::Status HttpExchange::PassBody(absl::string_view in, std::string& out) {
  if (sent_body_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string body, request_.ReadBody(in));
  sent_body_ = request_.done();
  if (!request_.head().chunked) {
    out += body;
    return absl::OkStatus();
  }
  if (!body.empty()) {
    absl::StrAppend(&out, absl::Hex(body.size()), "\r\n", body, "\r\n");
  }
  if (sent_body_) out += "0\r\n\r\n";
  return absl::OkStatus();
}

bool HttpExchange::FromClient(absl::string_view in, std::string& out) {
  if (!switched_) return PassBody(in, out).ok();
  absl::StrAppend(&out, in);
  return true;
}

absl::Status HttpExchange::PassResponse(absl::string_view in,
                                        std::string& out) {
  std::string rest(in);
  for (int interim = 0; response_; ++interim) {
    ASSIGN_OR_RETURN(const bool complete, response_->ReadHead(rest));
    if (!complete) return absl::OkStatus();
    const HttpHead& head = response_->head();
    if (route_.upstream && head.status == 407) return UpstreamError(407);
    if (head.status == 101 && !wants_websocket_) {
      return absl::UnavailableError("it switched protocols unasked");
    }
    if (interim == kMaxInterimResponses) {
      return absl::UnavailableError("it sent too many interim responses");
    }
    switched_ = head.status == 101;
    const bool last = switched_ || head.status >= 200;
    absl::StrAppend(&out, head.version, " ", head.status, " ", head.reason,
                    "\r\n");
    AppendFields(head, {}, out);
    absl::StrAppend(&out, last ? ConnectionFields(switched_) : "", "\r\n");
    rest = response_->TakeRest();
    response_.reset();
    if (!last) response_.emplace(HttpParser::kResponse);
  }
  out += rest;
  return absl::OkStatus();
}

bool HttpExchange::FromServer(absl::string_view in, std::string& out) {
  const absl::Status status = PassResponse(in, out);
  if (status.ok()) return true;
  out += HttpErrorResponse(absl::UnavailableError(
      absl::StrCat("no response from ", route_.host, ": ", status.message())));
  return false;
}

}  // namespace bailiff::net
