#include "runner/ports/host_router.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "sandbox/net/inspect/own_request.h"

namespace bailiff::ports {
namespace {

// A command must not be able to wear out whoever answers.
constexpr size_t kMaxQuestions = 100;
constexpr size_t kMaxShownHostBytes = 255;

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
  if (!host.ok())
    return options_.refusals->Add(
        MalformedHost(target, host.status().message()));
  RequestJudge* requests = options_.requests.get();
  std::optional<RequestJudge::Listing> listing;
  if (requests != nullptr) listing = requests->Find(*host, target.port);
  if (!listing && !options_.pages.empty() &&
      options_.rules.JudgeHost(*host, target.port).verdict != v1::ALLOW) {
    ReadPages(stop);
    listing = requests->Find(*host, target.port);
  }
  if (!listing) RETURN_IF_ERROR(Admit(*host, target.port, stop));
  ASSIGN_OR_RETURN(Way way, listing ? FindLimitedWay(*host, target, *listing)
                                    : FindWay(*host, target, {}));
  if (way.refusal) {
    return options_.refusals->Add(
        NetworkViolation(host->text, target.port, *way.refusal));
  }
  if (requests != nullptr) {
    RETURN_IF_ERROR(
        requests->Inspect(*host, target.port, way.limited, stop, way.route));
  }
  return std::move(way.route);
}

void HostRouter::ReadPages(const std::stop_token& stop) {
  std::call_once(pages_read_, [&] {
    for (const LearntAccess::Request& page : options_.pages) {
      const net::Target target{page.host, page.port, page.tls};
      const absl::StatusOr<HostName> host = HostName::Parse(page.host);
      const auto listing =
          host.ok() ? options_.requests->Find(*host, page.port) : std::nullopt;
      if (!listing) continue;
      absl::StatusOr<Way> way = FindLimitedWay(*host, target, *listing);
      if (!way.ok() || way->refusal ||
          !options_.requests->Inspect(*host, page.port, true, stop, way->route)
               .ok()) {
        continue;
      }
      // If it fails, the host that is asked for stays unknown.
      net::GetForWatchers(target, way->route, page.target, stop).IgnoreError();
    }
  });
}

absl::StatusOr<HostRouter::Way> HostRouter::FindLimitedWay(
    const HostName& host, const net::Target& target,
    RequestJudge::Listing listing) const {
  const HostRules::Judgement whole = Judge([&](const HostRules& rules) {
    return rules.JudgeHost(host, target.port);
  });
  if (whole.verdict == v1::ALLOW) {
    ASSIGN_OR_RETURN(Way way, FindWay(host, target, {}));
    if (!way.refusal) return way;
  }
  const auto denial = options_.rules.JudgeDenials(host, target.port);
  if (denial.verdict != v1::ALLOW) return Way{.refusal = denial.refusal};
  ASSIGN_OR_RETURN(Way way, FindWay(host, target, listing.addresses));
  way.limited = true;
  // The usual mend would open the address to every request.
  if (way.refusal && !way.refusal->suggestion().empty()) {
    listing.rule.add_host(absl::StrCat(way.address, ":", target.port));
    way.refusal->set_suggestion(AllowRequestLine(listing.rule));
  }
  return way;
}

absl::StatusOr<HostRouter::Way> HostRouter::FindWay(
    const HostName& host, const net::Target& target,
    std::span<const HostPattern> listed) const {
  const UpstreamProxy* proxy =
      options_.upstream.Choose(host, target.port, target.tunnel);
  // An address gets the same checks, whoever connects to it.
  if (proxy == nullptr || host.address) {
    ASSIGN_OR_RETURN(Way direct, FindDirectWay(host, target.port, listed));
    if (proxy == nullptr || direct.refusal) return direct;
  }
  // The upstream proxy resolves the name. Its own address is the host's choice,
  // which the rules do not judge.
  ASSIGN_OR_RETURN(const auto addresses, AddressesOf(proxy->host));
  net::Route route{.host = host.text,
                   .upstream = true,
                   .authorization = proxy->authorization};
  for (const net::IpAddress& address : addresses) {
    route.endpoints.push_back({address, proxy->port});
  }
  return Way{std::move(route)};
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
  if (options_.only_reads && judgement.verdict == v1::DENY &&
      !judgement.refusal.suggestion().empty()) {
    v1::RequestRule reading;
    reading.add_host(attempt.subject());
    reading.add_method("GET");
    reading.add_method("HEAD");
    attempt.mutable_refusal()->set_suggestion(AllowRequestLine(reading));
  }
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
  return options_.refusals->Add(std::move(attempt));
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

absl::StatusOr<HostRouter::Way> HostRouter::FindDirectWay(
    const HostName& host, uint16_t port,
    std::span<const HostPattern> listed) const {
  ASSIGN_OR_RETURN(const auto addresses, AddressesOf(host));
  ASSIGN_OR_RETURN(const auto own, options_.own_addresses());
  net::Route route{.host = host.text};
  Way refused;
  for (const net::IpAddress& address : addresses) {
    const HostRules::Judgement judgement = Judge([&](const HostRules& rules) {
      return rules.JudgeAddress(host, address, port, own, listed);
    });
    if (judgement.verdict == v1::ALLOW) {
      route.endpoints.push_back({address, port});
    } else if (!refused.refusal) {
      refused = {.refusal = judgement.refusal,
                 .address = HostName::Of(address).text};
    }
  }
  if (route.endpoints.empty() && refused.refusal) return refused;
  // The second try is in the other family, in case the first leads nowhere.
  const auto other = std::ranges::find_if(route.endpoints, [&](const auto& to) {
    return to.address.is_v4() != route.endpoints[0].address.is_v4();
  });
  if (other != route.endpoints.end()) {
    std::rotate(route.endpoints.begin() + 1, other, other + 1);
  }
  return Way{std::move(route)};
}

}  // namespace bailiff::ports
