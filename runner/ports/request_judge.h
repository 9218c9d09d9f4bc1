#ifndef BAILIFF_RUNNER_PORTS_REQUEST_JUDGE_H_
#define BAILIFF_RUNNER_PORTS_REQUEST_JUDGE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/result.pb.h"
#include "policy/network/request_pattern.h"
#include "runner/ports/learnt_access.h"
#include "runner/ports/refusals.h"
#include "runner/ports/secret_source.h"
#include "runner/ports/trust.h"
#include "sandbox/net/inspect/inspection.h"
#include "sandbox/net/route.h"

namespace bailiff::ports {

// Records a request that is about to pass, with the variables of the
// credentials that it carries. An error refuses it.
using RecordRequest = std::function<absl::Status(
    const v1::Violation& request, const std::vector<std::string>& credentials)>;

// Decides each HTTP request that one run's proxy reads, and gives it its
// secrets. Safe to share between threads.
class RequestJudge : public std::enable_shared_from_this<RequestJudge> {
 public:
  struct Options {
    LearntAccess learnt;
    std::shared_ptr<Trust> trust;
    std::shared_ptr<Refusals> refusals;
    // These two may be null.
    AskForSecret ask;
    RecordRequest record;
  };

  // What `allow_request` says of a host that it names.
  struct Listing {
    // It may resolve to these, though they are special.
    std::vector<HostPattern> addresses;
    // The first that names it.
    v1::RequestRule rule;
  };

  static absl::StatusOr<std::shared_ptr<RequestJudge>> Create(
      const v1::NetworkPolicy& settings, const Host& host, Options options);

  std::optional<Listing> Find(const HostName& host, uint16_t port) const;

  // Gives the route an inspection, if it needs one. `limited` is for a host
  // that only `allow_request` allows.
  absl::Status Inspect(const HostName& host, uint16_t port, bool limited,
                       const std::stop_token& stop, net::Route& route);

  // What went differently than it would have outside, since the last call.
  std::set<std::string> TakeNotes();

 private:
  struct Rule {
    RequestPattern pattern;
    bool private_addresses = false;
  };

  struct Credential {
    v1::Credential settings;
    RequestPattern pattern;
    std::string placeholder;
    std::shared_ptr<SecretSource> source;
    bool learnt = false;
  };

  struct Server {
    HostName host;
    uint16_t port = 0;
    bool limited = false;
    bool on_loopback = false;
  };

  class Case;

  absl::Status AddRule(const v1::RequestRule& rule, bool private_addresses);
  absl::Status AddCredential(const v1::Credential& settings,
                             std::string placeholder,
                             std::shared_ptr<SecretSource> source, bool learnt);
  bool Allows(const Server& server, const RequestMeanings& meanings) const;
  // These, and the earlier ones of the run.
  std::vector<std::string> ToMask(std::set<std::string> secrets);
  void AddNote(std::string note);

  Options options_;
  std::vector<Credential> credentials_;
  mutable std::mutex mutex_;
  std::vector<Rule> rules_;
  // The latest last. A server may still show an old one.
  std::vector<std::string> secrets_;
  std::set<std::string> notes_;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_REQUEST_JUDGE_H_
