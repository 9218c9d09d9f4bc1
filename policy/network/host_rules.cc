#include "policy/network/host_rules.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff::ports {
namespace {

absl::StatusOr<std::vector<HostPattern>> ParsePatterns(
    absl::string_view field,
    const google::protobuf::RepeatedPtrField<std::string>& texts) {
  std::vector<HostPattern> patterns;
  for (const std::string& text : texts) {
    absl::StatusOr<HostPattern> pattern = HostPattern::Parse(text);
    if (!pattern.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "network.", field, " \"", EscapeForDisplay(text.substr(0, 300)),
          "\": ", pattern.status().message()));
    }
    patterns.push_back(*std::move(pattern));
  }
  return patterns;
}

HostRules::Judgement DenyHost(const HostName& host, uint16_t port,
                              absl::string_view why,
                              const std::string& suggestion = "") {
  HostRules::Judgement judgement{.verdict = v1::DENY};
  judgement.refusal.set_reason(v1::HOST_NOT_ALLOWED);
  judgement.refusal.set_message(
      absl::StrCat(host.text, ":", port, " is not allowed: ", why));
  judgement.refusal.set_suggestion(suggestion);
  return judgement;
}

}  // namespace

std::string AllowHostLine(absl::string_view entry) {
  return absl::StrCat("network { allow_host: \"", entry, "\" }");
}

absl::StatusOr<HostRules> HostRules::Compile(
    const v1::NetworkPolicy& settings) {
  HostRules rules;
  ASSIGN_OR_RETURN(rules.allowed_,
                   ParsePatterns("allow_host", settings.allow_host()));
  ASSIGN_OR_RETURN(rules.denied_,
                   ParsePatterns("deny_host", settings.deny_host()));
  if (settings.unlisted_host() == v1::ALLOW) {
    return absl::InvalidArgumentError(
        "network.unlisted_host is DENY or ASK. For every public host, write "
        "allow_host: \"*\"");
  }
  rules.ask_ = settings.unlisted_host() == v1::ASK;
  return rules;
}

const HostPattern* HostRules::FindDenial(const HostName& host,
                                         uint16_t port) const {
  const auto embedded =
      host.address ? EmbeddedIpv4(*host.address) : std::nullopt;
  const HostName alias = embedded ? HostName::Of(*embedded) : host;
  for (const HostPattern& pattern : denied_) {
    if (pattern.Matches(host, port) || pattern.Matches(alias, port)) {
      return &pattern;
    }
  }
  return nullptr;
}

HostRules::Judgement HostRules::JudgeDenials(const HostName& host,
                                             uint16_t port) const {
  if (const HostPattern* denial = FindDenial(host, port)) {
    return DenyHost(
        host, port,
        absl::StrCat("it matches deny_host \"", denial->text(), "\""));
  }
  return {};
}

HostRules::Judgement HostRules::JudgeHost(const HostName& host,
                                          uint16_t port) const {
  if (FindDenial(host, port) != nullptr) return JudgeDenials(host, port);
  // Nobody is asked about an address that an approval could not open.
  if (host.address) {
    Judgement judgement = JudgeAddress(host, *host.address, port, {});
    if (judgement.verdict != v1::ALLOW) return judgement;
  }
  for (const HostPattern& pattern : allowed_) {
    if (pattern.Matches(host, port)) return {};
  }
  // An approval holds for the host, so its line has no port.
  Judgement judgement = DenyHost(
      host, port, "no allow_host matches",
      AllowHostLine(ask_ ? host.text : absl::StrCat(host.text, ":", port)));
  if (ask_) {
    judgement.verdict = v1::ASK;
    judgement.refusal.set_message(absl::StrCat(
        host.text, " needs approval, which holds for all of its ports"));
  }
  return judgement;
}

HostRules::Judgement HostRules::JudgeAddress(
    const HostName& host, const net::IpAddress& address, uint16_t port,
    std::span<const net::IpAddress> own,
    std::span<const HostPattern> listed) const {
  const HostName literal = HostName::Of(address);
  const std::string lead =
      host.address ? "it is "
                   : absl::StrCat("it resolves to ", literal.text, ", ");
  if (const HostPattern* denial = FindDenial(literal, port)) {
    return DenyHost(
        host, port,
        absl::StrCat(lead, "listed by deny_host \"", denial->text(), "\""));
  }
  std::optional<SpecialBlock> block = FindSpecialBlock(address);
  if (!block && std::ranges::count(own, address) > 0) {
    block = SpecialBlock{"an address of this machine"};
  }
  if (!block) return {};
  if ((address == net::kLoopbackV4 || address == net::kLoopbackV6) &&
      host.text == "localhost" &&
      std::ranges::count(LoopbackPorts(), port) > 0) {
    return {};
  }
  const auto lists = [&](const HostPattern& pattern) {
    // A range such as 0.0.0.0/0 covers the block without meaning it.
    return pattern.range() && pattern.range()->bits >= block->bits &&
           pattern.Matches(literal, port);
  };
  if (std::ranges::any_of(allowed_, lists) ||
      std::ranges::any_of(listed, lists)) {
    return {};
  }
  return DenyHost(
      host, port,
      absl::StrCat(lead, block->kind, " that the policy does not list"),
      AllowHostLine(absl::StrCat(literal.text, ":", port)));
}

std::vector<uint16_t> HostRules::LoopbackPorts() const {
  const HostName names[] = {{"localhost"},
                            HostName::Of(net::kLoopbackV4),
                            HostName::Of(net::kLoopbackV6)};
  std::vector<uint16_t> ports;
  for (const HostPattern& pattern : allowed_) {
    if (!pattern.port() || !pattern.IsLoopback()) continue;
    const uint16_t port = *pattern.port();
    const auto allowed = [&](const HostName& name) {
      return pattern.Matches(name, port);
    };
    const auto denied = [&](const HostName& name) {
      return FindDenial(name, port) != nullptr;
    };
    // Inside, the three cannot be told apart.
    if (std::ranges::any_of(names, allowed) &&
        std::ranges::none_of(names, denied)) {
      ports.push_back(port);
    }
  }
  return ports;
}

}  // namespace bailiff::ports
