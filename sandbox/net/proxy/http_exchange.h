#ifndef BAILIFF_SANDBOX_NET_PROXY_HTTP_EXCHANGE_H_
#define BAILIFF_SANDBOX_NET_PROXY_HTTP_EXCHANGE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sandbox/net/proxy/http_parser.h"
#include "sandbox/net/route.h"

namespace bailiff::net {

// Heads that a server may send before the real one.
inline constexpr int kMaxInterimResponses = 16;

struct UrlParts {
  absl::string_view authority;
  // From its slash on, with the query.
  std::string path;
};

// Of a URL that has a scheme.
UrlParts SplitUrl(absl::string_view url);

// Fails for a transfer coding other than chunks.
absl::Status CheckFraming(const HttpHead& head);

// For a plain request that an upstream proxy is to pass on: whether it may, and
// the field with the login, if there is one.
absl::Status CheckForUpstream(const HttpHead& request);
std::string AuthorizationField(const Route& route);

// Where a request to the proxy wants to go, if it is one that can be served.
absl::StatusOr<Target> TargetOfRequest(const HttpHead& request);

// The proxy's own answer, with the message as its body.
std::string HttpErrorResponse(const absl::Status& error);

// Asks an upstream proxy for a tunnel.
std::string ConnectRequest(const Route& route, uint16_t port);

// An upstream proxy's refusal, in words of our own: its page could repeat the
// credentials.
absl::Status UpstreamError(int http_status);

// One plain HTTP request and its response. The request is written anew from
// what was parsed, so the server cannot read it differently, and nothing after
// it is passed on unless the server agrees to a WebSocket.
class HttpExchange {
 public:
  // `request` has read a head that `TargetOfRequest` accepts.
  HttpExchange(HttpParser& request, Route route, uint16_t port);

  // What the server is sent first.
  absl::StatusOr<std::string> Begin();

  // Filters for a `Relay`.
  bool FromClient(absl::string_view in, std::string& out);
  bool FromServer(absl::string_view in, std::string& out);

 private:
  std::string RequestHead() const;
  absl::Status PassBody(absl::string_view in, std::string& out);
  absl::Status PassResponse(absl::string_view in, std::string& out);

  HttpParser& request_;
  Route route_;
  uint16_t port_;
  bool wants_websocket_;
  bool sent_body_ = false;
  bool switched_ = false;
  // Empty once the final response's head has passed.
  std::optional<HttpParser> response_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_PROXY_HTTP_EXCHANGE_H_
