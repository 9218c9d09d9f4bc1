#include "runner/ports/proxy_settings.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

namespace bailiff::ports {
namespace {

// One that is the host's, though the sandbox has it too.
bool NamesOtherLoopback(const v1::NetworkPolicy& settings) {
  const auto is_one = [](const std::string& host) {
    return host.starts_with("127.") &&
           host.substr(0, host.find(':')) != "127.0.0.1";
  };
  return std::ranges::any_of(settings.allow_host(), is_one) ||
         std::ranges::any_of(settings.allow_request(), [&](const auto& rule) {
           return std::ranges::any_of(rule.host(), is_one);
         });
}

}  // namespace

Variables ProxyVariablesOfTools(const net::Endpoint& proxy,
                                const v1::NetworkPolicy& settings,
                                const Variables& given) {
  std::string options;
  for (const char* scheme : {"http", "https"}) {
    absl::StrAppend(&options, " -D", scheme,
                    ".proxyHost=", proxy.address.ToString(), " -D", scheme,
                    ".proxyPort=", proxy.port);
  }
  // Java goes straight to all of 127.*, unless this list is empty.
  if (NamesOtherLoopback(settings)) options += " -Dhttp.nonProxyHosts=";
  const std::string url = "http://" + proxy.ToString();
  Variables variables{
      {"YARN_HTTP_PROXY", url},
      {"YARN_HTTPS_PROXY", url},
      {"GRADLE_OPTS", options},
      // Since 3.9 Maven has to be told to look at those.
      {"MAVEN_OPTS",
       options + " -Daether.connector.http.useSystemProperties=true"}};
  for (const char* name : {"GRADLE_OPTS", "MAVEN_OPTS"}) {
    if (const auto own = given.find(name); own != given.end()) {
      absl::StrAppend(&variables[name], " ", own->second);
    }
  }
  return variables;
}

}  // namespace bailiff::ports
