#include <arpa/inet.h>

#include "base/net/address.h"

namespace bailiff::net {

std::optional<IpAddress> IpAddress::Parse(absl::string_view text) {
  if (text.size() >= INET6_ADDRSTRLEN || text.find('\0') != text.npos) {
    return std::nullopt;
  }
  const std::string terminated(text);
  IpAddress address = V4(0);
  if (inet_pton(AF_INET, terminated.c_str(), &address.bytes[12]) == 1 ||
      inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) {
    return address;
  }
  return std::nullopt;
}

std::string IpAddress::ToString() const {
  char text[INET6_ADDRSTRLEN];
  return is_v4() ? inet_ntop(AF_INET, &bytes[12], text, sizeof text)
                 : inet_ntop(AF_INET6, bytes.data(), text, sizeof text);
}

}  // namespace bailiff::net
