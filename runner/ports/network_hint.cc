#include "runner/ports/network_hint.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "policy/network/host_rules.h"
#include "policy/network/network_settings.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff::ports {
namespace {

using Marks = std::span<const absl::string_view>;

// All marks are in lower case. These are followed by the host.
constexpr absl::string_view kMarksBeforeHost[] = {
    "could not resolve host: ",          // curl, git, cargo
    "unable to resolve host address ",   // wget
    "getaddrinfo eai_again ",            // Node
    "getaddrinfo enotfound ",            //
    "connect enetunreach ",              //
    "dial tcp: lookup ",                 // Go
    "failed to resolve '",               // Python's urllib3
    "unknownhostexception: ",            // Java
    "failed to open tcp connection to "  // Ruby
};
constexpr absl::string_view kMarksOfNoRoute[] = {
    "could not resolve host",
    "unable to resolve host address",
    "getaddrinfo eai_again",
    "getaddrinfo enotfound",
    "enetunreach",
    "dial tcp: lookup ",
    "unknownhostexception",
    "temporary failure in name resolution",
    "name or service not known",
    "network is unreachable",
    "failed to lookup address information"};
constexpr absl::string_view kMarksOfNoAnswer[] = {
    "connection refused", "econnrefused", "couldn't connect to server",
    "could not connect to server", "failed to connect to "};
// These leave out the cause.
constexpr absl::string_view kMarksOfNoDownload[] = {
    "could not transfer",                     // Maven
    "could not resolve all",                  // Gradle
    "could not resolve plugin artifact",      //
    "error sending request",                  // uv, pnpm
    "could not find a version that satisf",   // pip
    "trouble with your network connection"};  // Yarn 1
constexpr absl::string_view kLoopbackNames[] = {"localhost", "127.0.0.1",
                                                "::1"};

// With -s or -q, these say that they could not connect only by their status.
constexpr struct {
  absl::string_view program;
  int exit_code;
} kSilentFailures[] = {{"curl", 6}, {"curl", 7}, {"wget", 4}};

bool HasMark(absl::string_view text, Marks marks) {
  return std::ranges::any_of(marks, [&](absl::string_view mark) {
    return absl::StrContains(text, mark);
  });
}

// What follows each `mark` in the text.
std::vector<absl::string_view> TextsAfter(absl::string_view text,
                                          absl::string_view mark) {
  std::vector<absl::string_view> tails;
  for (size_t at = text.find(mark); at != text.npos; at = text.find(mark)) {
    text.remove_prefix(at + mark.size());
    tails.push_back(text);
  }
  return tails;
}

// As in ":80", "]:80", " port 80" and "', port=80".
std::optional<uint16_t> LeadingPort(absl::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("]'\"), "), text.size()));
  for (const absl::string_view lead : {":", "port ", "port="}) {
    if (!absl::StartsWith(text, lead)) continue;
    text.remove_prefix(lead.size());
    uint32_t port = 0;
    if (absl::SimpleAtoi(text.substr(0, text.find_first_not_of("0123456789")),
                         &port) &&
        port > 0 && port <= UINT16_MAX) {
      return port;
    }
    break;
  }
  return std::nullopt;
}

std::optional<HostName> LeadingRemoteHost(absl::string_view text) {
  // Past a quotation mark of any kind, or a login.
  while (!text.empty() && (text[0] == '\'' || !absl::ascii_isascii(text[0]))) {
    text.remove_prefix(1);
  }
  if (const size_t at = text.find_first_of("@/ \n");
      at != text.npos && text[at] == '@') {
    text.remove_prefix(at + 1);
  }
  text = text.substr(
      0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_"));
  absl::StatusOr<HostName> host = HostName::Parse(text);
  if (!host.ok() || HasMark(host->text, kLoopbackNames)) return std::nullopt;
  return *std::move(host);
}

std::optional<HostName> FirstHostAfter(absl::string_view text, Marks marks) {
  for (const absl::string_view mark : marks) {
    for (const absl::string_view tail : TextsAfter(text, mark)) {
      if (auto host = LeadingRemoteHost(tail)) return host;
    }
  }
  return std::nullopt;
}

std::optional<uint16_t> PortOfHost(absl::string_view text,
                                   const HostName& host) {
  for (const absl::string_view tail : TextsAfter(text, host.text)) {
    if (const std::optional<uint16_t> port = LeadingPort(tail)) return port;
  }
  if (absl::StrContains(text, "https://" + host.text)) return 443;
  if (absl::StrContains(text, "http://" + host.text)) return 80;
  return std::nullopt;
}

// `words` are those of the plan.
std::string HintForNoRoute(absl::string_view complaints,
                           absl::string_view words,
                           const v1::NetworkPolicy& settings) {
  if (NeedsProxy(settings)) {
    return "the command tried to reach the network without the proxy in "
           "$https_proxy, which is the only way out. Point the program at it";
  }
  std::optional<HostName> host = FirstHostAfter(complaints, kMarksBeforeHost);
  if (!host) host = FirstHostAfter(words, {{"://"}});
  if (!host) {
    return "the command tried to reach the network, and the policy gives it "
           "none. Name the hosts that it needs in network { allow_host }";
  }
  const auto port = PortOfHost(absl::StrCat(complaints, words), *host);
  const absl::StatusOr<HostRules> rules = HostRules::Compile(settings);
  std::string line;
  // A denied host has none.
  if (rules.ok() && !rules->JudgeHost(*host, port.value_or(443))
                         .refusal.suggestion()
                         .empty()) {
    line =
        AllowHostLine(port ? absl::StrCat(host->text, ":", *port) : host->text);
  }
  return absl::StrCat("the command tried to reach ", host->text,
                      ", and the policy gives it no network",
                      line.empty() ? "" : ". To allow it, add: ", line);
}

// Only for a port on which this machine listens: any other would fail outside.
std::string HintForLoopback(absl::string_view text,
                            const v1::NetworkPolicy& settings) {
  std::set<uint32_t> tried;
  for (const absl::string_view name : kLoopbackNames) {
    for (const absl::string_view tail : TextsAfter(text, name)) {
      if (const auto port = LeadingPort(tail)) tried.insert(*port);
    }
  }
  for (const uint32_t port : PortsToConnect(settings)) tried.erase(port);
  for (const v1::PortMapping& own : PortsToPublish(settings)) {
    tried.erase(own.inside());
  }
  if (tried.empty()) return "";
  const auto sockets = net::HostListeners();
  if (!sockets.ok()) return "";
  for (const net::ListeningSocket& socket : *sockets) {
    const uint16_t port = socket.endpoint.port;
    if (!socket.ServesLoopback() || !tried.contains(port)) continue;
    return absl::StrCat(
        "the command's localhost is its own, so it did not reach port ", port,
        " of this machine. To allow it, add: network { connect_port: ", port,
        " }");
  }
  return "";
}

}  // namespace

std::string NetworkHint(absl::string_view complaints,
                        const v1::NetworkPolicy& settings,
                        const v1::RunResult& result) {
  const std::string text = absl::AsciiStrToLower(complaints);
  const bool no_route = HasMark(text, kMarksOfNoRoute);
  const auto failed_silently = [&](const v1::Step& step) {
    return std::ranges::any_of(kSilentFailures, [&](const auto& one) {
      return result.exit_code() == one.exit_code &&
             BaseName(step.program()) == one.program;
    });
  };
  const bool silent =
      std::ranges::any_of(result.plan().steps(), failed_silently);
  if (!no_route && !silent && !HasMark(text, kMarksOfNoAnswer)) return "";
  std::string words;
  for (const v1::Step& step : result.plan().steps()) {
    for (const v1::Word& word : step.words()) {
      absl::StrAppend(&words, "\n", absl::AsciiStrToLower(word.text()));
    }
  }
  // Behind the proxy, a status alone may as well be the other end's doing.
  if (no_route ||
      (silent && !NeedsProxy(settings) && !HasMark(words, kLoopbackNames))) {
    return HintForNoRoute(text, words, settings);
  }
  return HintForLoopback(text + words, settings);
}

bool LackedNetwork(absl::string_view complaints, const v1::RunResult& result) {
  if (result.has_exit_code() && result.exit_code() == 0) return false;
  const std::string text = absl::AsciiStrToLower(complaints);
  return HasMark(text, kMarksOfNoRoute) || HasMark(text, kMarksOfNoAnswer) ||
         HasMark(text, kMarksOfNoDownload) ||
         std::ranges::count(result.violations(), v1::Violation::NETWORK,
                            &v1::Violation::kind) > 0;
}

}  // namespace bailiff::ports
