#ifndef BAILIFF_RUNNER_PORTS_TRUST_H_
#define BAILIFF_RUNNER_PORTS_TRUST_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/host.h"
#include "policy/network/host_name.h"
#include "sandbox/net/tls/tls.h"

namespace bailiff::ports {

// Where a command finds `Trust::files`.
inline constexpr char kTrustFolder[] = "/.bailiff/trust";

// Whom each side believes where the proxy ends TLS: commands an authority that
// is made here, and the proxy what the host does. Safe to share between
// threads.
class Trust {
 public:
  // Commands go on trusting the files that their variables `given` name.
  static absl::StatusOr<std::shared_ptr<Trust>> Create(const Host& host,
                                                       const Variables& given);

  // The content of each, by its name. None has a key.
  const std::map<std::string, std::string>& files() const { return files_; }
  // No other has the same.
  const std::string& id() const { return authority_->certificate(); }
  // What leads tools to those files.
  static Variables VariablesFor(const std::string& folder);

  absl::StatusOr<net::TlsContext> ToCommand(const HostName& host);
  // It also trusts the certificates in `more`, which is PEM.
  absl::StatusOr<net::TlsContext> ToServer(const std::string& more);

 private:
  std::unique_ptr<net::CertificateAuthority> authority_;
  std::map<std::string, std::string> files_;
  // What the host trusts, as for `net::ClientContext`.
  std::vector<std::string> certificates_;
  std::string folders_;
  std::mutex mutex_;
  std::map<std::string, net::TlsContext> to_command_;
  std::map<std::string, net::TlsContext> to_server_;
};

// Lets runs share one `Trust`, so that their sandboxes can be prepared ahead.
// Nothing is made before the first needs it. Safe to share between threads.
class TrustSupply {
 public:
  // A resident's commands share ports, and so need one authority for good.
  explicit TrustSupply(bool renews) : renews_(renews) {}

  absl::StatusOr<std::shared_ptr<Trust>> Get(const Host& host,
                                             const Variables& given);

 private:
  const bool renews_;
  std::mutex mutex_;
  std::shared_ptr<Trust> trust_;
  absl::Time made_;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_TRUST_H_
