#include "runner/ports/proxy_settings.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace bailiff::ports {

void PointToolsAtProxy(const Variables& own, Variables& added) {
  const auto proxy = added.find("https_proxy");
  if (proxy == added.end()) return;
  const std::string url = proxy->second;
  added["YARN_HTTP_PROXY"] = added["YARN_HTTPS_PROXY"] = url;

  // Java's own exceptions take in all of 127.*, of which only one is ours.
  std::string options = "-Dhttp.nonProxyHosts=localhost|127.0.0.1";
  for (const char* scheme : {"http", "https"}) {
    absl::StrAppend(&options, " -D", scheme, ".proxyHost=127.0.0.1 -D", scheme,
                    ".proxyPort=", url.substr(url.rfind(':') + 1));
  }
  added["GRADLE_OPTS"] = options;
  // Since 3.9 Maven has to be told to look at those.
  added["MAVEN_OPTS"] =
      options + " -Daether.connector.http.useSystemProperties=true";
  for (const char* name : {"GRADLE_OPTS", "MAVEN_OPTS"}) {
    if (const auto set = own.find(name); set != own.end()) {
      absl::StrAppend(&added[name], " ", set->second);
    }
  }
}

}  // namespace bailiff::ports
