#include "base/net/address.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace bailiff::net {

bool IpAddress::is_v4() const {
  return std::equal(bytes.begin(), bytes.begin() + 12,
                    kLoopbackV4.bytes.begin());
}

std::string Endpoint::ToString() const {
  return address.is_v4() ? absl::StrCat(address.ToString(), ":", port)
                         : absl::StrCat("[", address.ToString(), "]:", port);
}

std::optional<uint16_t> ParsePort(absl::string_view text) {
  uint32_t port = 0;
  if (!std::ranges::all_of(text, absl::ascii_isdigit) ||
      !absl::SimpleAtoi(text, &port) || port == 0 || port > UINT16_MAX) {
    return std::nullopt;
  }
  return port;
}

std::optional<Authority> SplitAuthority(absl::string_view text) {
  size_t end = std::min(text.find(':'), text.size());
  if (absl::StartsWith(text, "[")) {
    const size_t bracket = text.find(']');
    if (bracket == text.npos) return std::nullopt;
    end = bracket + 1;
  }
  if (end == 0) return std::nullopt;
  Authority authority{.host = text.substr(0, end)};
  if (end == text.size()) return authority;
  authority.port = ParsePort(text.substr(end + 1));
  if (text[end] != ':' || !authority.port) return std::nullopt;
  return authority;
}

}  // namespace bailiff::net
