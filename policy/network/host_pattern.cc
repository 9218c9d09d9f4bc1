#include "policy/network/host_pattern.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"

namespace bailiff::ports {

absl::StatusOr<HostPattern> HostPattern::Parse(absl::string_view text) {
  if (absl::StrContains(text, "://")) {
    return absl::InvalidArgumentError("write a host, not a URL");
  }
  HostPattern pattern;
  pattern.text_ = std::string(text);
  // Without brackets, all of an IPv6 address's colons are its own.
  const bool bare_ipv6 =
      !absl::StartsWith(text, "[") && std::ranges::count(text, ':') > 1;
  const std::optional<net::Authority> authority =
      bare_ipv6 ? net::Authority{text} : net::SplitAuthority(text);
  if (!authority) {
    return absl::InvalidArgumentError(
        "write a host, and optionally a colon and a port from 1 to 65535");
  }
  pattern.port_ = authority->port;
  RETURN_IF_ERROR(pattern.ParseHost(authority->host));
  return pattern;
}

absl::Status HostPattern::ParseHost(absl::string_view host) {
  range_ = AddressRange::Parse(
      absl::StartsWith(host, "[") ? host.substr(1, host.size() - 2) : host);
  wildcard_ = host == "*";
  if (range_ || wildcard_) return absl::OkStatus();
  if (absl::StrContains(host, '/')) {
    return absl::InvalidArgumentError(
        "a slash belongs only in a range, such as 10.0.0.0/8");
  }
  wildcard_ = absl::ConsumePrefix(&host, "*.");
  if (absl::StrContains(host, '*')) {
    return absl::InvalidArgumentError(
        "a wildcard comes first, as in *.example.com");
  }
  ASSIGN_OR_RETURN(const HostName name, HostName::Parse(host));
  // Readers disagree on what 010.1 means, so a policy may not say it.
  if (name.address) {
    return absl::InvalidArgumentError(
        "write an address as four decimal numbers, or as a range");
  }
  name_ = absl::StrCat(wildcard_ ? "." : "", name.text);
  return absl::OkStatus();
}

bool HostPattern::Matches(const HostName& host, uint16_t port) const {
  if (port_ && *port_ != port) return false;
  if (range_) return host.address && range_->Contains(*host.address);
  return wildcard_ ? absl::EndsWith(host.text, name_) : host.text == name_;
}

bool HostPattern::IsLoopback() const {
  if (!range_) return name_ == "localhost";
  const AddressRange block =
      *AddressRange::Parse(range_->base.is_v4() ? "127.0.0.0/8" : "::1");
  return range_->bits >= block.bits && block.Contains(range_->base);
}

std::optional<HostName> HostPattern::AsLocalhost(uint16_t port) const {
  if (!IsLoopback()) return std::nullopt;
  for (const HostName& name :
       {HostName{"localhost"}, HostName::Of(net::kLoopbackV4),
        HostName::Of(net::kLoopbackV6)}) {
    if (Matches(name, port)) return name;
  }
  return std::nullopt;
}

bool NamesLoopback(absl::string_view entry) {
  const absl::StatusOr<HostPattern> pattern = HostPattern::Parse(entry);
  return pattern.ok() && pattern->IsLoopback();
}

}  // namespace bailiff::ports
