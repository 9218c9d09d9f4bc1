#ifndef BAILIFF_SANDBOX_NET_INSPECT_INSPECTION_H_
#define BAILIFF_SANDBOX_NET_INSPECT_INSPECTION_H_

// What the proxy asks about a connection whose requests it reads.

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sandbox/net/proxy/http_head.h"
#include "sandbox/net/tls/tls.h"

namespace bailiff::net {

// A command's request, as far as its head.
struct Request {
  bool tls = false;
  std::string method;
  // The path with its query, or "*".
  std::string target;
  // Each host that it names: in Host, in a whole URL and in the TLS handshake.
  std::vector<std::string> authorities;
  // Those that go on to the server, without Host.
  std::vector<HttpField> fields;
  bool has_body = false;
  bool wants_websocket = false;
};

// How a request goes on.
struct Passage {
  // For Host.
  std::string authority;
  // In place of the request's.
  std::vector<HttpField> fields;
  // The response must not show these.
  std::vector<std::string> secrets;
  // No request may follow it on this connection.
  bool closes = false;
  // These three are called on the loop's thread, and may be null.
  std::function<void(const HttpHead&)> on_head;
  // Each piece of the body, decompressed, and an empty one at its end.
  std::function<void(absl::string_view)> on_body;
  std::function<void()> on_masked;
};

struct Inspection {
  // Used only if the command speaks TLS.
  TlsContext to_command;
  TlsContext to_server;
  // It is called as a `Router` is.
  std::function<absl::StatusOr<Passage>(const Request&, std::stop_token)> judge;
  // Hears why the server's certificate is not trusted, and gives the error that
  // the command is shown.
  std::function<absl::Status(absl::string_view why)> distrust;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_INSPECTION_H_
