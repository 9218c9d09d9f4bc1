#include "runner/ports/upstream_proxies.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/url.h"

namespace bailiff::ports {
namespace {

// To another machine, these would mean that machine.
constexpr absl::string_view kAlwaysExempt = "localhost,127.0.0.0/8,::1,";

absl::StatusOr<UpstreamProxy> ParseProxyUrl(absl::string_view url) {
  url = absl::StripAsciiWhitespace(url);
  if (const size_t end = url.find("://"); end != url.npos) {
    if (!absl::EqualsIgnoreCase(url.substr(0, end), "http")) {
      return absl::InvalidArgumentError("only an http:// proxy can be used");
    }
    url.remove_prefix(end + 3);
  }
  UpstreamProxy proxy;
  if (const size_t at = url.rfind('@'); at != url.npos) {
    const absl::string_view user = url.substr(0, at);
    proxy.authorization = absl::StrCat(
        "Basic ",
        absl::Base64Escape(PercentDecode(user) +
                           (absl::StrContains(user, ':') ? "" : ":")));
    url.remove_prefix(at + 1);
  }
  const std::optional<net::Authority> authority =
      net::SplitAuthority(url.substr(0, url.find('/')));
  if (!authority) return absl::InvalidArgumentError("not a host and a port");
  ASSIGN_OR_RETURN(proxy.host, HostName::Parse(authority->host));
  proxy.port = authority->port.value_or(80);
  return proxy;
}

absl::StatusOr<std::optional<UpstreamProxy>> FirstProxy(
    const Host& host, const std::vector<std::string>& variables) {
  for (const std::string& name : variables) {
    // Under CGI, a client's "Proxy" header becomes this variable.
    if (name == "HTTP_PROXY" && !host.Variable("REQUEST_METHOD").empty()) {
      continue;
    }
    const std::string url = host.Variable(name);
    if (url.empty()) continue;
    absl::StatusOr<UpstreamProxy> proxy = ParseProxyUrl(url);
    if (proxy.ok()) return *std::move(proxy);
    return absl::FailedPreconditionError(
        absl::StrCat("the host's $", name, ": ", proxy.status().message()));
  }
  return std::nullopt;
}

// As in curl, a name stands for the names below it too, and an entry that makes
// no sense matches nothing.
std::vector<HostPattern> ParseNoProxy(absl::string_view list) {
  std::vector<HostPattern> patterns;
  for (absl::string_view entry :
       absl::StrSplit(list, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())) {
    if (!absl::ConsumePrefix(&entry, "*.")) absl::ConsumePrefix(&entry, ".");
    for (const absl::string_view prefix : {"", "*."}) {
      auto pattern = HostPattern::Parse(absl::StrCat(prefix, entry));
      if (pattern.ok()) patterns.push_back(*std::move(pattern));
    }
  }
  return patterns;
}

}  // namespace

absl::StatusOr<UpstreamProxies> UpstreamProxies::FromHost(const Host& host) {
  UpstreamProxies proxies;
  ASSIGN_OR_RETURN(
      proxies.for_http_,
      FirstProxy(host, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}));
  ASSIGN_OR_RETURN(proxies.for_tunnels_,
                   FirstProxy(host, {"https_proxy", "HTTPS_PROXY", "all_proxy",
                                     "ALL_PROXY"}));
  std::string exempt = host.Variable("no_proxy");
  if (exempt.empty()) exempt = host.Variable("NO_PROXY");
  proxies.exempt_ = ParseNoProxy(absl::StrCat(kAlwaysExempt, exempt));
  return proxies;
}

const UpstreamProxy* UpstreamProxies::Choose(const HostName& host,
                                             uint16_t port, bool tunnel) const {
  for (const HostPattern& pattern : exempt_) {
    if (pattern.Matches(host, port)) return nullptr;
  }
  const std::optional<UpstreamProxy>& proxy = tunnel ? for_tunnels_ : for_http_;
  return proxy ? &*proxy : nullptr;
}

}  // namespace bailiff::ports
