#ifndef BAILIFF_SANDBOX_NET_PROXY_PROXY_HANDSHAKE_H_
#define BAILIFF_SANDBOX_NET_PROXY_PROXY_HANDSHAKE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sandbox/net/proxy/http_parser.h"
#include "sandbox/net/proxy/socks.h"
#include "sandbox/net/route.h"

namespace bailiff::net {

// How a client opens a connection to the proxy, in HTTP or in SOCKS5. The first
// byte tells which.
class ProxyHandshake {
 public:
  // Takes the client's next bytes, and appends what it must be sent at once.
  // Not to be called again once it returns a target or an error.
  absl::StatusOr<std::optional<Target>> Read(absl::string_view bytes,
                                             std::string& reply);

  // Tells the client that its tunnel is open, or of any failure.
  std::string Answer(const absl::Status& outcome) const;

  // For a tunnel: what the client sent without waiting for the answer.
  std::string TakeRest();

  // For a target that is not a tunnel.
  HttpParser& request() { return http_; }

 private:
  bool started_ = false;
  std::optional<SocksHandshake> socks_;
  HttpParser http_{HttpParser::kRequest};
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_PROXY_PROXY_HANDSHAKE_H_
