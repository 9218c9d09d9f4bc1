#ifndef BAILIFF_SANDBOX_NET_PROXY_SOCKS_H_
#define BAILIFF_SANDBOX_NET_PROXY_SOCKS_H_

// SOCKS5 as RFC 1928 has it, for CONNECT without authentication.

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sandbox/net/route.h"

namespace bailiff::net {

inline constexpr char kSocksVersion = 5;

class SocksHandshake {
 public:
  // Takes the client's next bytes, and appends what it must be sent at once.
  // Returns the target when the request is complete.
  absl::StatusOr<std::optional<Target>> Read(absl::string_view bytes,
                                             std::string& reply);

  // The handshake's last message, for success or any error.
  std::string Answer(const absl::Status& outcome) const;

  // What followed the request.
  std::string TakeRest() { return std::move(unread_); }

 private:
  absl::StatusOr<std::optional<Target>> ReadRequest();

  std::string unread_;
  bool greeted_ = false;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_PROXY_SOCKS_H_
