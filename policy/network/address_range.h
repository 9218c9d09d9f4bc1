#ifndef BAILIFF_POLICY_NETWORK_ADDRESS_RANGE_H_
#define BAILIFF_POLICY_NETWORK_ADDRESS_RANGE_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "base/net/address.h"

namespace bailiff::ports {

struct AddressRange {
  // An address, or one with a prefix length, such as "10.0.0.0/8".
  static std::optional<AddressRange> Parse(absl::string_view text);

  // An IPv6 range never holds an IPv4 address.
  bool Contains(const net::IpAddress& address) const;

  net::IpAddress base;
  // Counted in the 128 bits of either family.
  int bits = 128;
};

// A block of addresses that do not lead to the public internet.
struct SpecialBlock {
  // Such as "a loopback address".
  absl::string_view kind;
  // As in `AddressRange`.
  int bits = 128;
};

std::optional<SpecialBlock> FindSpecialBlock(const net::IpAddress& address);

// The IPv4 address that a NAT64 or 6to4 address stands for.
std::optional<net::IpAddress> EmbeddedIpv4(const net::IpAddress& address);

}  // namespace bailiff::ports

#endif  // BAILIFF_POLICY_NETWORK_ADDRESS_RANGE_H_
