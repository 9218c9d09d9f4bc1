#ifndef BAILIFF_RUNNER_PORTS_PROXY_SETTINGS_H_
#define BAILIFF_RUNNER_PORTS_PROXY_SETTINGS_H_

// For the package tools that ignore $https_proxy.

#include "bailiff/v1/network.pb.h"
#include "base/host.h"
#include "base/net/address.h"

namespace bailiff::ports {

// What Yarn, Maven and Gradle go by. Their options in the command's `given`
// variables are kept, and win.
Variables ProxyVariablesOfTools(const net::Endpoint& proxy,
                                const v1::NetworkPolicy& settings,
                                const Variables& given);

// For ~/.yarnrc.yml, since Yarn has nothing like $no_proxy.
inline constexpr char kYarnProxyExceptions[] = R"(networkSettings:
  localhost: {httpProxy: "", httpsProxy: ""}
  127.0.0.1: {httpProxy: "", httpsProxy: ""}
)";

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_PROXY_SETTINGS_H_
