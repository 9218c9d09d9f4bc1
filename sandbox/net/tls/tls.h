#ifndef BAILIFF_SANDBOX_NET_TLS_TLS_H_
#define BAILIFF_SANDBOX_NET_TLS_TLS_H_

// Certificates and trust, by OpenSSL, which starts when one of these is first
// called. All are safe to share between threads.

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

struct ssl_ctx_st;

namespace bailiff::net {

inline constexpr absl::Duration kAuthorityLifetime = absl::Hours(30 * 24);

// The settings for one end of TLS connections.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Signs the certificates that commands are shown. Its key is only ever in this
// process's memory.
class CertificateAuthority {
 public:
  static absl::StatusOr<std::unique_ptr<CertificateAuthority>> Create();
  virtual ~CertificateAuthority() = default;

  // In DER.
  virtual const std::string& certificate() const = 0;

  // For a server with these names and addresses, each as in a URL.
  virtual absl::StatusOr<TlsContext> ServerContext(
      const std::vector<std::string>& hosts) const = 0;
};

// For a client that trusts these, in DER, and those in `folders`, which is a
// list as SSL_CERT_DIR has it.
absl::StatusOr<TlsContext> ClientContext(
    const std::vector<std::string>& certificates, const std::string& folders);

// A file for Java's javax.net.ssl.trustStore, of certificates in DER.
std::string JavaTrustStore(const std::vector<std::string>& certificates);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_TLS_TLS_H_
