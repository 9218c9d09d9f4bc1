#ifndef BAILIFF_RUNNER_PORTS_PROXY_SETTINGS_H_
#define BAILIFF_RUNNER_PORTS_PROXY_SETTINGS_H_

// For the package tools that ignore $https_proxy.

#include "base/host.h"

namespace bailiff::ports {

// If `added` has the proxy's address, adds what Yarn, Maven and Gradle go by.
// Their options in the command's `own` variables are kept, and win.
void PointToolsAtProxy(const Variables& own, Variables& added);

// For ~/.yarnrc.yml, since Yarn has nothing like $no_proxy.
inline constexpr char kYarnProxyExceptions[] = R"(networkSettings:
  localhost: {httpProxy: "", httpsProxy: ""}
  127.0.0.1: {httpProxy: "", httpsProxy: ""}
)";

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_PROXY_SETTINGS_H_
