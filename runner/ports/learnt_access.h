#ifndef BAILIFF_RUNNER_PORTS_LEARNT_ACCESS_H_
#define BAILIFF_RUNNER_PORTS_LEARNT_ACCESS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/network.pb.h"

namespace bailiff::ports {

// What the host's side has found out for one run, beyond the policy's text. It
// is kept only in memory. The policy's `deny_host` still holds.
struct LearntAccess {
  struct Secret {
    // Its `from_` fields are ignored. `variable` names it in the audit log, and
    // is not given to the command.
    v1::Credential credential;
    std::string value;
    // Default `PlaceholderFor(credential.variable())`.
    std::string placeholder;
  };

  struct Authority {
    // As in `allow_host`.
    std::string host;
    // In PEM. They are trusted for that host, besides the host's own.
    std::string certificates;
  };

  // A request that is about to be passed on.
  struct Request {
    bool tls = false;
    // As in a URL.
    std::string host;
    uint16_t port = 0;
    std::string method;
    // With its query.
    std::string target;
  };

  // Sees one response, with its secrets masked, before the command does. It is
  // called on the proxy's one thread, so it must be quick. Either may be null.
  struct Watcher {
    // `location` is that header, or empty.
    std::function<void(int status, absl::string_view location)> on_head;
    // Each piece of the body, decompressed, and an empty one at its end.
    std::function<void(absl::string_view piece)> on_body;
  };

  // Allows more for the rest of the run. A malformed rule allows nothing.
  using Allow = std::function<void(const v1::RequestRule&)>;

  // As `allow_request`. The user chose these, so a name among them may also
  // resolve to a private or a loopback address. One from `Allow` may not.
  std::vector<v1::RequestRule> requests;
  std::vector<Secret> secrets;
  std::vector<Authority> authorities;
  // For `watch` to see before a run first refuses a host: a command that has a
  // lock file or a cache asks for no page that would lead there.
  std::vector<Request> pages;
  // May be null. It is called on any thread, and may outlast the run.
  std::function<Watcher(const Request&, Allow)> watch;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_LEARNT_ACCESS_H_
