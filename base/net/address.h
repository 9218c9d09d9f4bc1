#ifndef BAILIFF_BASE_NET_ADDRESS_H_
#define BAILIFF_BASE_NET_ADDRESS_H_

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::net {

// An IPv4 address is held in its IPv4-mapped form, so the two ways to write it
// are one value.
struct IpAddress {
  // Four decimal numbers, or IPv6 without brackets or a zone.
  static std::optional<IpAddress> Parse(absl::string_view text);

  static constexpr IpAddress V4(uint32_t value) {
    IpAddress address;
    address.bytes[10] = address.bytes[11] = 0xff;
    for (int i = 0; i < 4; ++i) address.bytes[15 - i] = value >> (8 * i) & 0xff;
    return address;
  }

  bool is_v4() const;
  std::string ToString() const;

  auto operator<=>(const IpAddress&) const = default;

  std::array<uint8_t, 16> bytes{};
};

inline constexpr IpAddress kLoopbackV4 = IpAddress::V4(0x7f000001);
inline constexpr IpAddress kLoopbackV6 = {
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};

struct Endpoint {
  // Such as "127.0.0.1:80" or "[::1]:80".
  std::string ToString() const;

  auto operator<=>(const Endpoint&) const = default;

  IpAddress address;
  uint16_t port = 0;
};

// Decimal digits alone, from 1 to 65535.
std::optional<uint16_t> ParsePort(absl::string_view text);

struct Authority {
  // With its brackets, if it had any. Nothing else about it is checked.
  absl::string_view host;
  std::optional<uint16_t> port;
};

// Splits "host", "host:port" or "[host]:port".
std::optional<Authority> SplitAuthority(absl::string_view text);

}  // namespace bailiff::net

#endif  // BAILIFF_BASE_NET_ADDRESS_H_
