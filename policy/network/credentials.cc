#include "policy/network/credentials.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "policy/network/request_pattern.h"

namespace bailiff::ports {
namespace {

// How the names begin of headers that frame a message, or that servers cut up,
// publish or show to others.
constexpr absl::string_view kHeadersWithoutSecrets[] = {
    "accept",
    "access-control-",
    "baggage",
    "cache-control",
    "connection",
    "content-",
    "correlation-id",
    "expect",
    "forwarded",
    "host",
    "idempotency-key",
    "if-",
    "keep-alive",
    "origin",
    "proxy-",
    "range",
    "referer",
    "request-id",
    "request-range",
    "slug",
    "traceparent",
    "tracestate",
    "transfer-",
    "upgrade",
    "user-agent",
    "x-amz-meta-",
    "x-amzn-trace-",
    "x-b3-",
    "x-client-request-id",
    "x-correlation-id",
    "x-forwarded-for",
    "x-forwarded-prefix",
    "x-forwarded-uri",
    "x-http-method",
    "x-method-",
    "x-ms-client-request-id",
    "x-original-",
    "x-request-id",
    "x-rewrite-",
    "x-trace-id"};

bool IsMadeOf(absl::string_view text, absl::string_view signs) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(signs, c);
  });
}

absl::string_view FaultInHeader(const v1::Credential& credential) {
  const std::string& header = credential.header();
  if (!header.empty() && !credential.basic_user().empty()) {
    return "has both header and basic_user";
  }
  if (absl::StrContains(credential.basic_user(), ':')) {
    return "has a colon in basic_user, which is the user's name alone";
  }
  if (header.empty()) return "";
  const absl::string_view name =
      absl::string_view(header).substr(0, header.find(':'));
  if (!IsMadeOf(name, "-_.") || !absl::StrContains(header, kSecretMark) ||
      std::ranges::any_of(header, absl::ascii_iscntrl)) {
    return "needs a header such as \"Authorization: Bearer {secret}\"";
  }
  return MayCarrySecret(name) ? "" : "has a header that is not for secrets";
}

}  // namespace

std::string PlaceholderFor(absl::string_view variable) {
  return "bailiff-placeholder-" + Sha256(variable).substr(0, 20);
}

std::string SourceVariable(const v1::Credential& credential) {
  if (credential.from_callback() || !credential.from_file().empty()) return "";
  return credential.from_variable().empty() ? credential.variable()
                                            : credential.from_variable();
}

v1::RequestRule RequestsOf(const v1::Credential& credential) {
  v1::RequestRule rule;
  *rule.mutable_host() = credential.host();
  *rule.mutable_method() = credential.method();
  *rule.mutable_path() = credential.path();
  return rule;
}

std::vector<v1::Credential> AllCredentials(const v1::Policy& policy) {
  std::vector<v1::Credential> all;
  const auto add = [&](const v1::NetworkPolicy& network) {
    all.insert(all.end(), network.credential().begin(),
               network.credential().end());
  };
  add(policy.network());
  for (const v1::Rule& rule : policy.rule()) add(rule.network());
  return all;
}

bool MayCarrySecret(absl::string_view header) {
  const std::string key = HeaderKey(header);
  return std::ranges::none_of(kHeadersWithoutSecrets, [&](const auto& start) {
    return absl::StartsWith(key, start);
  });
}

absl::Status ValidateCredential(const v1::Credential& credential) {
  if (!IsMadeOf(credential.variable(), "_") ||
      !IsMadeOf(credential.from_variable() + "_", "_")) {
    return absl::InvalidArgumentError(
        "needs a variable's bare name, such as variable: \"API_TOKEN\"");
  }
  const bool sources[] = {!credential.from_variable().empty(),
                          !credential.from_file().empty(),
                          credential.from_callback()};
  if (std::ranges::count(sources, true) > 1) {
    return absl::InvalidArgumentError(
        "has more than one of from_variable, from_file and from_callback");
  }
  ASSIGN_OR_RETURN(const RequestPattern pattern,
                   RequestPattern::Compile(RequestsOf(credential)));
  for (const HostPattern& host : pattern.hosts()) {
    const std::string name = host.text().substr(0, host.text().find(':'));
    // Anybody can have a name under "*.com".
    if (name.starts_with('*') && name.find('.', 2) >= name.size() - 1) {
      return absl::InvalidArgumentError(absl::StrCat(
          "host \"", host.text(), "\" would give the secret to anybody"));
    }
  }
  const absl::string_view fault = FaultInHeader(credential);
  return fault.empty() ? absl::OkStatus() : absl::InvalidArgumentError(fault);
}

std::string CredentialLine(const v1::Credential& credential,
                           const v1::RequestRule& requests) {
  std::string line = "network { credential {";
  const auto add = [&](absl::string_view name, const std::string& value) {
    if (value.empty()) return;
    absl::StrAppend(&line, " ", name, ": \"", absl::CEscape(value), "\"");
  };
  add("variable", credential.variable());
  absl::StrAppend(&line, " ", SpellRequests(requests));
  add("from_variable", credential.from_variable());
  add("from_file", credential.from_file());
  if (credential.from_callback()) line += " from_callback: true";
  add("header", credential.header());
  add("basic_user", credential.basic_user());
  return line + " } }";
}

}  // namespace bailiff::ports
