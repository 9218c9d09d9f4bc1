#include "sandbox/net/proxy/http_exchange.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace bailiff::net {
namespace {

constexpr absl::string_view kHttpScheme = "http://";
constexpr uint16_t kHttpPort = 80;

absl::string_view ConnectionFields(bool websocket) {
  return websocket ? "Connection: Upgrade\r\nUpgrade: websocket\r\n"
                   : "Connection: close\r\n";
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

UrlParts SplitUrl(absl::string_view url) {
  url.remove_prefix(url.find("//") + 2);
  const size_t end = std::min(url.find_first_of("/?#"), url.size());
  const absl::string_view path = url.substr(end);
  return {url.substr(0, end),
          absl::StrCat(absl::StartsWith(path, "/") ? "" : "/", path)};
}

absl::Status CheckFraming(const HttpHead& head) {
  if (head.Items("transfer-encoding").size() == (head.chunked ? 1U : 0U)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "a body needs either Content-Length or Transfer-Encoding: chunked");
}

absl::Status CheckForUpstream(const HttpHead& request) {
  if (!absl::EqualsIgnoreCase(request.method, "TRACE")) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "TRACE is refused: it would echo the upstream proxy's credentials");
}

std::string AuthorizationField(const Route& route) {
  if (route.authorization.empty()) return "";
  return absl::StrCat("Proxy-Authorization: ", route.authorization, "\r\n");
}

absl::StatusOr<Target> TargetOfRequest(const HttpHead& request) {
  const bool tunnel = request.method == "CONNECT";
  if (!tunnel && !absl::StartsWithIgnoreCase(request.target, kHttpScheme)) {
    return absl::InvalidArgumentError(
        "this is a proxy: ask it for an http:// URL, or use CONNECT");
  }
  const absl::string_view text =
      tunnel ? request.target : SplitUrl(request.target).authority;
  const std::optional<Authority> authority = SplitAuthority(text);
  if (!authority || (tunnel && !authority->port) ||
      absl::StrContains(text, '@')) {
    return absl::InvalidArgumentError(
        "the request's target is not a host and a port from 1 to 65535");
  }
  RETURN_IF_ERROR(CheckFraming(request));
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
  if (route_.upstream) RETURN_IF_ERROR(CheckForUpstream(request_.head()));
  std::string out = RequestHead();
  RETURN_IF_ERROR(PassBody("", out));
  return out;
}

std::string HttpExchange::RequestHead() const {
  const HttpHead& head = request_.head();
  const std::string authority =
      port_ == kHttpPort ? route_.host : absl::StrCat(route_.host, ":", port_);
  // The client's Host could name another site that shares the server.
  std::string out =
      absl::StrCat(head.method, " ",
                   route_.upstream ? absl::StrCat(kHttpScheme, authority) : "",
                   SplitUrl(head.target).path, " ", head.version,
                   "\r\nHost: ", authority, "\r\n");
  std::vector<HttpField> fields = head.EndToEndFields();
  RemoveField("host", fields);
  RemoveField("trailer", fields);
  AppendFields(fields, out);
  AppendFraming(head, out);
  absl::StrAppend(&out, ConnectionFields(wants_websocket_),
                  AuthorizationField(route_), "\r\n");
  return out;
}

absl::Status HttpExchange::PassBody(absl::string_view in, std::string& out) {
  if (sent_body_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string body, request_.ReadBody(in));
  sent_body_ = request_.done();
  AppendBody(body, request_.head().chunked, sent_body_, out);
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
    RETURN_IF_ERROR(CheckFraming(head));
    AppendFields(head.EndToEndFields(), out);
    AppendFraming(head, out);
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
