#include "sandbox/net/proxy/proxy_handshake.h"

#include "base/status_macros.h"
#include "sandbox/net/proxy/http_exchange.h"

namespace bailiff::net {

absl::StatusOr<std::optional<Target>> ProxyHandshake::Read(
    absl::string_view bytes, std::string& reply) {
  if (bytes.empty()) return std::nullopt;
  if (!started_ && bytes[0] == kSocksVersion) socks_.emplace();
  started_ = true;
  if (socks_) return socks_->Read(bytes, reply);
  ASSIGN_OR_RETURN(const bool complete, http_.ReadHead(bytes));
  if (!complete) return std::nullopt;
  ASSIGN_OR_RETURN(Target target, TargetOfRequest(http_.head()));
  return target;
}

std::string ProxyHandshake::Answer(const absl::Status& outcome) const {
  if (socks_) return socks_->Answer(outcome);
  return outcome.ok() ? "HTTP/1.1 200 Connection established\r\n\r\n"
                      : HttpErrorResponse(outcome);
}

std::string ProxyHandshake::TakeRest() {
  return socks_ ? socks_->TakeRest() : http_.TakeRest();
}

}  // namespace bailiff::net
