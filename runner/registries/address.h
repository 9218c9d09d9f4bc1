#ifndef BAILIFF_RUNNER_REGISTRIES_ADDRESS_H_
#define BAILIFF_RUNNER_REGISTRIES_ADDRESS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "policy/network/host_name.h"

namespace bailiff::registries {

// An http or https URL.
struct Address {
  static std::optional<Address> Parse(absl::string_view url);

  // "host:port", as rules and the proxy name it.
  std::string Server() const;
  // Without the login.
  std::string Url() const;
  // The path without its final slashes, so "" for the top.
  absl::string_view Folder() const;

  bool tls = false;
  // These two are decoded.
  std::string user;
  std::string password;
  ports::HostName host;
  uint16_t port = 0;
  // Without the query. It starts with a slash.
  std::string path;
};

// The text, less the login of each URL in it.
std::string WithoutLogins(std::string text);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_ADDRESS_H_
