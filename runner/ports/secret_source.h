#ifndef BAILIFF_RUNNER_PORTS_SECRET_SOURCE_H_
#define BAILIFF_RUNNER_PORTS_SECRET_SOURCE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bailiff/v1/network.pb.h"
#include "base/host.h"

namespace bailiff::ports {

// Asks the host. It blocks, and may be called from any thread.
using AskForSecret = std::function<absl::StatusOr<std::string>(
    const v1::CredentialRequest&, std::stop_token)>;

// Where one credential's secret comes from, in one run. Nothing is read or
// asked before a connection needs it. Safe to share between threads.
class SecretSource {
 public:
  // `ask` may be null.
  SecretSource(const v1::Credential& credential, const Host& host,
               AskForSecret ask);
  explicit SecretSource(std::string secret);

  // For a request to `host`, as "host:port". No error has the secret.
  absl::StatusOr<std::string> Get(const std::string& host,
                                  const std::stop_token& stop);

 private:
  // Such as "the host's variable API_TOKEN".
  std::string origin_;
  std::function<absl::StatusOr<std::string>(const std::string& host,
                                            const std::stop_token&)>
      fetch_;
  absl::Duration lifetime_ = absl::InfiniteDuration();
  std::mutex mutex_;
  absl::StatusOr<std::string> secret_;
  absl::Time stale_at_ = absl::InfinitePast();
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_SECRET_SOURCE_H_
