#include "policy/network/address_range.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace bailiff::ports {
namespace {

constexpr absl::string_view kLoopbackKind = "a loopback address";
constexpr absl::string_view kPrivateKind = "a private address";
constexpr absl::string_view kLinkLocalKind = "a link-local address";
constexpr absl::string_view kMulticastKind = "a multicast address";
constexpr absl::string_view kReservedKind = "a reserved address";

// The first match counts.
constexpr struct {
  absl::string_view range;
  absl::string_view kind;
} kSpecialRanges[] = {
    {"0.0.0.0/8", kReservedKind},  // Connecting to 0.0.0.0 reaches loopback.
    {"10.0.0.0/8", kPrivateKind},
    {"100.64.0.0/10", kPrivateKind},  // Carriers' NAT, and overlay networks.
    {"127.0.0.0/8", kLoopbackKind},
    {"168.63.129.16", kPrivateKind},  // Azure's platform services.
    {"169.254.0.0/16", kLinkLocalKind},
    {"172.16.0.0/12", kPrivateKind},
    {"192.0.0.0/24", kReservedKind},
    {"192.0.2.0/24", kReservedKind},
    {"192.88.99.0/24", kReservedKind},
    {"192.168.0.0/16", kPrivateKind},
    {"198.18.0.0/15", kReservedKind},
    {"198.51.100.0/24", kReservedKind},
    {"203.0.113.0/24", kReservedKind},
    {"224.0.0.0/4", kMulticastKind},
    {"240.0.0.0/4", kReservedKind},
    {"::1", kLoopbackKind},
    {"fc00::/7", kPrivateKind},
    {"fe80::/10", kLinkLocalKind},
    {"ff00::/8", kMulticastKind},
    {"2001::/23", kReservedKind},  // Teredo is in here.
    {"2001:db8::/32", kReservedKind},
    {"3fff::/20", kReservedKind},
    // Everything else outside 2000::/3.
    {"::/3", kReservedKind},
    {"4000::/2", kReservedKind},
    {"8000::/1", kReservedKind},
};

constexpr struct {
  absl::string_view range;
  int first_byte;
} kEmbeddings[] = {
    {"64:ff9b::/96", 12},  // NAT64.
    {"2002::/16", 2},      // 6to4.
};

}  // namespace

std::optional<AddressRange> AddressRange::Parse(absl::string_view text) {
  const size_t slash = text.find('/');
  const absl::string_view written = text.substr(0, slash);
  const std::optional<net::IpAddress> base = net::IpAddress::Parse(written);
  if (!base) return std::nullopt;
  if (slash == text.npos) return AddressRange{*base};
  const absl::string_view digits = text.substr(slash + 1);
  const int skipped = absl::StrContains(written, ':') ? 0 : 96;
  int bits = 0;
  if (!std::ranges::all_of(digits, absl::ascii_isdigit) ||
      !absl::SimpleAtoi(digits, &bits) || bits > 128 - skipped) {
    return std::nullopt;
  }
  return AddressRange{*base, skipped + bits};
}

bool AddressRange::Contains(const net::IpAddress& address) const {
  if (address.is_v4() != base.is_v4()) return false;
  for (int byte = 0; 8 * byte < bits; ++byte) {
    const int ignored = std::max(0, 8 * (byte + 1) - bits);
    if ((address.bytes[byte] ^ base.bytes[byte]) >> ignored != 0) return false;
  }
  return true;
}

std::optional<SpecialBlock> FindSpecialBlock(const net::IpAddress& address) {
  const std::optional<net::IpAddress> embedded = EmbeddedIpv4(address);
  for (const auto& [text, kind] : kSpecialRanges) {
    const AddressRange range = *AddressRange::Parse(text);
    if (!range.Contains(embedded.value_or(address))) continue;
    return SpecialBlock{kind, embedded ? 128 : range.bits};
  }
  return std::nullopt;
}

std::optional<net::IpAddress> EmbeddedIpv4(const net::IpAddress& address) {
  for (const auto& [text, first_byte] : kEmbeddings) {
    if (!AddressRange::Parse(text)->Contains(address)) continue;
    net::IpAddress embedded = net::IpAddress::V4(0);
    std::copy_n(&address.bytes[first_byte], 4, &embedded.bytes[12]);
    return embedded;
  }
  return std::nullopt;
}

}  // namespace bailiff::ports
