#ifndef BAILIFF_POLICY_NETWORK_HOST_RULES_H_
#define BAILIFF_POLICY_NETWORK_HOST_RULES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/network.pb.h"
#include "bailiff/v1/plan.pb.h"
#include "policy/network/host_name.h"
#include "policy/network/host_pattern.h"

namespace bailiff::ports {

// What `allow_host`, `deny_host` and `unlisted_host` say. Immutable, and it
// touches no network.
class HostRules {
 public:
  struct Judgement {
    v1::Verdict verdict = v1::ALLOW;
    // Set unless the verdict is ALLOW.
    v1::Refusal refusal;
  };

  static absl::StatusOr<HostRules> Compile(const v1::NetworkPolicy& settings);

  // Before any look-up, since a query for a name already carries data out.
  Judgement JudgeHost(const HostName& host, uint16_t port) const;

  // The same by `deny_host` alone.
  Judgement JudgeDenials(const HostName& host, uint16_t port) const;

  // For one address of a host that has passed. `own` are this machine's, and
  // `listed` count as entries of `allow_host`.
  Judgement JudgeAddress(const HostName& host, const net::IpAddress& address,
                         uint16_t port, std::span<const net::IpAddress> own,
                         std::span<const HostPattern> listed = {}) const;

  // The ports that entries such as "localhost:4873" name, less the denied ones.
  std::vector<uint16_t> LoopbackPorts() const;

 private:
  const HostPattern* FindDenial(const HostName& host, uint16_t port) const;

  std::vector<HostPattern> allowed_;
  std::vector<HostPattern> denied_;
  bool ask_ = false;
};

std::string AllowHostLine(absl::string_view entry);

}  // namespace bailiff::ports

#endif  // BAILIFF_POLICY_NETWORK_HOST_RULES_H_
