#include "runner/ports/host_router.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff::ports {
namespace {

constexpr size_t kMaxViolations = 100;
// A command must not be able to wear out whoever answers.
constexpr size_t kMaxQuestions = 100;
constexpr size_t kMaxShownHostBytes = 255;

v1::Violation NetworkViolation(absl::string_view host, uint16_t port,
                               v1::Refusal refusal) {
  v1::Violation violation;
  violation.set_kind(v1::Violation::NETWORK);
  violation.set_subject(absl::StrCat(host, ":", port));
  *violation.mutable_refusal() = std::move(refusal);
  violation.set_count(1);
  return violation;
}

v1::Violation MalformedHost(const net::Target& target, absl::string_view why) {
  const std::string shown =
      EscapeForDisplay(target.host.substr(0, kMaxShownHostBytes));
  v1::Refusal refusal;
  refusal.set_reason(v1::HOST_NOT_ALLOWED);
  refusal.set_message(absl::StrCat("\"", shown, "\" is not a host: ", why));
  return NetworkViolation(shown, target.port, std::move(refusal));
}

}  // namespace

absl::StatusOr<net::Route> HostRouter::Route(const net::Target& target,
                                             const std::stop_token& stop) {
  const absl::StatusOr<HostName> host = HostName::Parse(target.host);
  if (!host.ok()) return Refuse(MalformedHost(target, host.status().message()));
  RETURN_IF_ERROR(Admit(*host, target.port, stop));
  const UpstreamProxy* proxy =
      options_.upstream.Choose(*host, target.port, target.tunnel);
  if (proxy == nullptr) return RouteDirectly(*host, target.port);

  // An address gets the same checks, whoever connects to it.
  if (host->address)
    RETURN_IF_ERROR(RouteDirectly(*host, target.port).status());
  // The upstream proxy resolves the name. Its own address is the host's choice,
  // which the rules do not judge.
  ASSIGN_OR_RETURN(const auto addresses, AddressesOf(proxy->host));
  net::Route route{.host = host->text,
                   .upstream = true,
                   .authorization = proxy->authorization};
  for (const net::IpAddress& address : addresses) {
    route.endpoints.push_back({address, proxy->port});
  }
  return route;
}

HostRules::Judgement HostRouter::Judge(
    absl::FunctionRef<HostRules::Judgement(const HostRules&)> by) const {
  HostRules::Judgement own = by(options_.rules);
  const bool granted = own.verdict != v1::ALLOW && options_.granted &&
                       by(*options_.granted()).verdict == v1::ALLOW;
  return granted ? HostRules::Judgement() : own;
}

absl::Status HostRouter::Admit(const HostName& host, uint16_t port,
                               const std::stop_token& stop) {
  const HostRules::Judgement judgement = Judge(
      [&](const HostRules& rules) { return rules.JudgeHost(host, port); });
  if (judgement.verdict == v1::ALLOW) return absl::OkStatus();
  v1::Violation attempt = NetworkViolation(host.text, port, judgement.refusal);
  if (judgement.verdict == v1::ASK) {
    const std::optional<v1::Reason> reason = Ask(host, attempt, stop);
    if (!reason) return absl::OkStatus();
    attempt.mutable_refusal()->set_reason(*reason);
    attempt.mutable_refusal()->set_message(
        absl::StrCat(attempt.subject(), " needs approval, ",
                     *reason == v1::NOBODY_TO_ASK ? "and there is nobody to ask"
                     : *reason == v1::APPROVAL_DECLINED
                         ? "which was not given"
                         : "and the run has asked too often"));
  }
  return Refuse(std::move(attempt));
}

std::optional<v1::Reason> HostRouter::Ask(const HostName& host,
                                          const v1::Violation& attempt,
                                          const std::stop_token& stop) {
  if (!options_.approve) return v1::NOBODY_TO_ASK;
  std::unique_lock lock(mutex_);
  const bool first = !answers_.contains(host.text);
  if (first && answers_.size() == kMaxQuestions) return v1::HOST_NOT_ALLOWED;
  std::optional<bool>& answer = answers_[host.text];
  if (first) {
    lock.unlock();
    const bool approved = options_.approve(attempt, stop);
    lock.lock();
    answer = approved;
    answered_.notify_all();
  }
  answered_.wait(lock, stop, [&] { return answer.has_value(); });
  if (answer == true && !stop.stop_requested()) return std::nullopt;
  return v1::APPROVAL_DECLINED;
}

HostRouter::Addresses HostRouter::AddressesOf(const HostName& host) const {
  if (host.address) return std::vector{*host.address};
  return options_.resolve(host.text);
}

absl::StatusOr<net::Route> HostRouter::RouteDirectly(const HostName& host,
                                                     uint16_t port) {
  ASSIGN_OR_RETURN(const auto addresses, AddressesOf(host));
  ASSIGN_OR_RETURN(const auto own, options_.own_addresses());
  net::Route route{.host = host.text};
  std::optional<v1::Refusal> refusal;
  for (const net::IpAddress& address : addresses) {
    const HostRules::Judgement judgement = Judge([&](const HostRules& rules) {
      return rules.JudgeAddress(host, address, port, own);
    });
    if (judgement.verdict == v1::ALLOW) {
      route.endpoints.push_back({address, port});
    } else if (!refusal) {
      refusal = judgement.refusal;
    }
  }
  if (route.endpoints.empty() && refusal) {
    return Refuse(NetworkViolation(host.text, port, *std::move(refusal)));
  }
  // The second try is in the other family, in case the first leads nowhere.
  const auto other = std::ranges::find_if(route.endpoints, [&](const auto& to) {
    return to.address.is_v4() != route.endpoints[0].address.is_v4();
  });
  if (other != route.endpoints.end()) {
    std::rotate(route.endpoints.begin() + 1, other, other + 1);
  }
  return route;
}

absl::Status HostRouter::Refuse(v1::Violation violation) {
  const v1::Refusal& refusal = violation.refusal();
  absl::Status status = absl::PermissionDeniedError(
      absl::StrCat("refused: ", refusal.message(),
                   refusal.suggestion().empty() ? "" : "\nTo allow it, add: ",
                   refusal.suggestion()));
  const std::lock_guard lock(mutex_);
  const auto earlier = std::ranges::find_if(violations_, [&](const auto& one) {
    return one.subject() == violation.subject();
  });
  if (earlier != violations_.end()) {
    earlier->set_count(earlier->count() + 1);
  } else if (violations_.size() < kMaxViolations) {
    violations_.push_back(std::move(violation));
  }
  return status;
}

std::vector<v1::Violation> HostRouter::violations() const {
  const std::lock_guard lock(mutex_);
  return violations_;
}

std::vector<v1::Violation> HostRouter::TakeViolations() {
  const std::lock_guard lock(mutex_);
  return std::exchange(violations_, {});
}

}  // namespace bailiff::ports
