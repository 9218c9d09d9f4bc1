#ifndef BAILIFF_SANDBOX_NET_TLS_OPENSSL_H_
#define BAILIFF_SANDBOX_NET_TLS_OPENSSL_H_

#include <openssl/err.h>

#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "base/net/address.h"

namespace bailiff::net {

// Owns one of OpenSSL's objects.
template <typename T, void (*kFree)(T*)>
struct FreeWith {
  void operator()(T* object) const { kFree(object); }
};
template <typename T, void (*kFree)(T*)>
using Owned = std::unique_ptr<T, FreeWith<T, kFree>>;

// Empties this thread's list of errors, and gives the first in words.
inline std::string TakeOpenSslError() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown error" : reason;
}

// Of a host as a URL has it, unless that is a name.
inline std::optional<std::string> BareAddress(absl::string_view host) {
  if (!host.empty() && host[0] == '[') host = host.substr(1, host.size() - 2);
  if (!IpAddress::Parse(host)) return std::nullopt;
  return std::string(host);
}

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_TLS_OPENSSL_H_
