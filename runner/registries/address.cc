#include "runner/registries/address.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/url.h"
#include "re2/re2.h"

namespace bailiff::registries {

std::optional<Address> Address::Parse(absl::string_view url) {
  static const RE2* const kUrl =
      new RE2(R"((?i)http(s?)://(?:([^/?#:]*)(?::([^/?#]*))?@)?)"
              R"((\[[^\]/]*\]|[^/?#:@]+)(?::(\d*))?(/[^?#\s]*)?(?:[?#].*)?)");
  std::string secure;
  std::string name;
  std::string number;
  Address address;
  if (!RE2::FullMatch(std::string(absl::StripAsciiWhitespace(url)), *kUrl,
                      &secure, &address.user, &address.password, &name, &number,
                      &address.path)) {
    return std::nullopt;
  }
  address.tls = !secure.empty();
  uint32_t port = address.tls ? 443 : 80;
  const absl::StatusOr<ports::HostName> host = ports::HostName::Parse(name);
  if (!host.ok() || (!number.empty() && !absl::SimpleAtoi(number, &port)) ||
      port == 0 || port > UINT16_MAX) {
    return std::nullopt;
  }
  address.user = PercentDecode(address.user);
  address.password = PercentDecode(address.password);
  address.host = *host;
  address.port = port;
  if (address.path.empty()) address.path = std::string("/");
  return address;
}

std::string Address::Server() const {
  return absl::StrCat(host.text, ":", port);
}

std::string Address::Url() const {
  return absl::StrCat(tls ? "https://" : "http://", Server(), path);
}

absl::string_view Address::Folder() const {
  return absl::string_view(path).substr(0, path.find_last_not_of('/') + 1);
}

std::string WithoutLogins(std::string text) {
  // A list may put a comma or a bar between two URLs, but then a slash comes
  // before the second's login.
  RE2::GlobalReplace(&text, R"(://[^/\s"]*@)", "://");
  return text;
}

}  // namespace bailiff::registries
