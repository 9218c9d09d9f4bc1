#ifndef BAILIFF_POLICY_NETWORK_REQUEST_PATTERN_H_
#define BAILIFF_POLICY_NETWORK_REQUEST_PATTERN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/network.pb.h"
#include "policy/network/host_pattern.h"

namespace bailiff::ports {

// A header's name as CGI and its heirs tell it from others: in lower case, and
// with a hyphen for every sign.
std::string HeaderKey(absl::string_view name);

// Each method and path that a server might take one request to mean.
struct RequestMeanings {
  // `target` is a path with its query.
  RequestMeanings(absl::string_view method, absl::string_view target,
                  bool has_body);

  // Some headers stand in for the method or the path.
  void AddHeader(absl::string_view name, absl::string_view value);

  // The rule for just this request.
  v1::RequestRule AsRule(const std::string& host) const;

  // The first of each is the request's own.
  std::vector<std::string> methods;
  std::vector<std::string> paths;
};

// Whether it is "localhost", 127.0.0.1 or ::1, which a command's connection to
// a port of the host's does not tell apart.
bool IsLocalhost(const HostName& host);

// The hosts, methods and paths of one `allow_request` or `credential`.
class RequestPattern {
 public:
  static absl::StatusOr<RequestPattern> Compile(const v1::RequestRule& rule);

  bool NamesHost(const HostName& host, uint16_t port) const;
  // Whether it has every one of them, however the path is decoded.
  bool Covers(const RequestMeanings& request) const;

  const v1::RequestRule& rule() const { return rule_; }
  const std::vector<HostPattern>& hosts() const { return hosts_; }

 private:
  bool CoversPath(const std::string& path) const;

  v1::RequestRule rule_;
  std::vector<HostPattern> hosts_;
};

// As in a policy: `host: "a.test" method: "GET"`.
std::string SpellRequests(const v1::RequestRule& rule);
std::string AllowRequestLine(const v1::RequestRule& rule);

}  // namespace bailiff::ports

#endif  // BAILIFF_POLICY_NETWORK_REQUEST_PATTERN_H_
