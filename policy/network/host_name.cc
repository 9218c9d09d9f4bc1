#include "policy/network/host_name.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace bailiff::ports {
namespace {

constexpr size_t kMaxNameBytes = 253;
constexpr size_t kMaxLabelBytes = 63;

bool IsNumericLabel(absl::string_view label) {
  return absl::ConsumePrefix(&label, "0x")
             ? std::ranges::all_of(label, absl::ascii_isxdigit)
             : std::ranges::all_of(label, absl::ascii_isdigit);
}

// Decimal, octal or hexadecimal, as in C.
std::optional<uint32_t> ParseNumericLabel(absl::string_view label) {
  int base = label[0] == '0' ? 8 : 10;
  if (absl::ConsumePrefix(&label, "0x")) base = 16;
  uint32_t value = 0;
  const char* end = label.data() + label.size();
  const auto [stop, error] = std::from_chars(label.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// Each number is one byte, but the last fills all that are left.
std::optional<net::IpAddress> ParseLooseIpv4(
    const std::vector<absl::string_view>& labels) {
  if (labels.size() > 4) return std::nullopt;
  uint64_t address = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    const size_t bits = i + 1 == labels.size() ? 32 - 8 * i : 8;
    const std::optional<uint64_t> value = ParseNumericLabel(labels[i]);
    if (!value || *value >> bits != 0) return std::nullopt;
    address = address << bits | *value;
  }
  return net::IpAddress::V4(address);
}

absl::Status CheckLabel(absl::string_view label) {
  if (!std::ranges::all_of(label, absl::ascii_isascii)) {
    return absl::InvalidArgumentError(
        "an international name has to be in its ASCII form, with xn--");
  }
  if (label.empty() || label.size() > kMaxLabelBytes) {
    return absl::InvalidArgumentError(
        "each part of a name has 1 to 63 characters");
  }
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  };
  if (std::ranges::all_of(label, fits)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "a name has only letters, digits, hyphens, underscores and dots");
}

absl::StatusOr<HostName> ParseIpv6Host(absl::string_view text) {
  if (absl::StartsWith(text, "[") && absl::EndsWith(text, "]")) {
    text = text.substr(1, text.size() - 2);
  }
  const std::optional<net::IpAddress> address = net::IpAddress::Parse(text);
  if (!address) return absl::InvalidArgumentError("not an IPv6 address");
  return HostName::Of(*address);
}

}  // namespace

absl::StatusOr<HostName> HostName::Parse(absl::string_view written) {
  if (absl::StrContains(written, ':')) return ParseIpv6Host(written);
  absl::ConsumeSuffix(&written, ".");
  if (written.size() > kMaxNameBytes) {
    return absl::InvalidArgumentError("a name has at most 253 characters");
  }
  const std::string name = absl::AsciiStrToLower(written);
  const std::vector<absl::string_view> labels = absl::StrSplit(name, '.');
  for (const absl::string_view label : labels) {
    if (absl::Status status = CheckLabel(label); !status.ok()) return status;
  }
  // No top-level domain is a number, so this can only be meant as an address.
  if (!IsNumericLabel(labels.back())) return HostName{name};
  const std::optional<net::IpAddress> address = ParseLooseIpv4(labels);
  if (!address) return absl::InvalidArgumentError("not an IPv4 address");
  return Of(*address);
}

HostName HostName::Of(const net::IpAddress& address) {
  return {address.is_v4() ? address.ToString()
                          : absl::StrCat("[", address.ToString(), "]"),
          address};
}

}  // namespace bailiff::ports
