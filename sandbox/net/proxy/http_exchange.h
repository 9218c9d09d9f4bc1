#ifndef BAILIFF_SANDBOX_NET_PROXY_HTTP_EXCHANGE_H_
#define BAILIFF_SANDBOX_NET_PROXY_HTTP_EXCHANGE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sandbox/net/proxy/http_parser.h"
#include "sandbox/net/route.h"

namespace bailiff::net {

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
