#ifndef BAILIFF_POLICY_NETWORK_HOST_NAME_H_
#define BAILIFF_POLICY_NETWORK_HOST_NAME_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/net/address.h"

namespace bailiff::ports {

// A name or an address, in the one spelling that rules compare.
struct HostName {
  // Takes any letter case, a final dot, IPv6 with or without brackets, and
  // every form of IPv4 that a resolver would, such as 0x7f.1. Names are ASCII.
  static absl::StatusOr<HostName> Parse(absl::string_view written);
  static HostName Of(const net::IpAddress& address);

  bool operator==(const HostName&) const = default;

  // As in a URL: "example.com", "192.0.2.1" or "[2001:db8::1]".
  std::string text;
  // Set unless it is a name.
  std::optional<net::IpAddress> address;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_POLICY_NETWORK_HOST_NAME_H_
