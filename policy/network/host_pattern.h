#ifndef BAILIFF_POLICY_NETWORK_HOST_PATTERN_H_
#define BAILIFF_POLICY_NETWORK_HOST_PATTERN_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "policy/network/address_range.h"
#include "policy/network/host_name.h"

namespace bailiff::ports {

// One entry of `allow_host` or `deny_host`.
class HostPattern {
 public:
  static absl::StatusOr<HostPattern> Parse(absl::string_view text);

  bool Matches(const HostName& host, uint16_t port) const;

  const std::string& text() const { return text_; }
  // Set if it lists addresses.
  const std::optional<AddressRange>& range() const { return range_; }
  const std::optional<uint16_t>& port() const { return port_; }
  // Whether it is "localhost", or lists only addresses of the loopback.
  bool IsLoopback() const;
  // The first of "localhost", 127.0.0.1 and ::1 that it lists with this port.
  std::optional<HostName> AsLocalhost(uint16_t port) const;

 private:
  absl::Status ParseHost(absl::string_view host);

  std::string text_;
  std::optional<AddressRange> range_;
  // With a wildcard, the ending from its dot on. Empty for "*".
  std::string name_;
  bool wildcard_ = false;
  std::optional<uint16_t> port_;
};

// The same for an entry as it is written.
bool NamesLoopback(absl::string_view entry);

}  // namespace bailiff::ports

#endif  // BAILIFF_POLICY_NETWORK_HOST_PATTERN_H_
