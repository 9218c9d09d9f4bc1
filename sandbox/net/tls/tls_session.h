#ifndef BAILIFF_SANDBOX_NET_TLS_TLS_SESSION_H_
#define BAILIFF_SANDBOX_NET_TLS_TLS_SESSION_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sandbox/net/tls/tls.h"

struct ssl_st;

namespace bailiff::net {

// One end of a TLS connection. It touches no socket.
class TlsSession {
 public:
  static absl::StatusOr<TlsSession> Accept(const TlsContext& context);
  // The server's certificate has to be for `host`, which is as in a URL.
  static absl::StatusOr<TlsSession> Connect(const TlsContext& context,
                                            const std::string& host);

  // Takes the peer's bytes, and appends what they held. A certificate that is
  // not trusted is Unauthenticated.
  absl::Status Decrypt(absl::string_view bytes, std::string& plain);
  // Only once it is `established`.
  absl::Status Encrypt(absl::string_view plain);
  void Close();
  // Appends what any of those three has for the peer.
  void TakeOutput(std::string& out);

  bool established() const;
  bool closed_by_peer() const;
  // The name that a client asked for, or empty.
  std::string server_name() const;

 private:
  explicit TlsSession(const TlsContext& context);

  std::shared_ptr<ssl_st> ssl_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_TLS_TLS_SESSION_H_
