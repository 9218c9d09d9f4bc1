#include "base/win32.h"

// After <windows.h>.
#include <ws2tcpip.h>

#include "base/net/address.h"

namespace bailiff::net {

std::optional<IpAddress> IpAddress::Parse(absl::string_view text) {
  // Windows would also take brackets and a zone.
  if (text.size() >= INET6_ADDRSTRLEN ||
      text.find_first_not_of("0123456789abcdefABCDEF.:") != text.npos) {
    return std::nullopt;
  }
  const std::string terminated(text);
  IpAddress address = V4(0);
  const bool v6 = text.find(':') != text.npos;
  if (inet_pton(v6 ? AF_INET6 : AF_INET, terminated.c_str(),
                &address.bytes[v6 ? 0 : 12]) != 1) {
    return std::nullopt;
  }
  return address;
}

std::string IpAddress::ToString() const {
  char text[INET6_ADDRSTRLEN] = {};
  inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? 12 : 0], text,
            sizeof text);
  return text;
}

}  // namespace bailiff::net
