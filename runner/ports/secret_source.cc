#include "runner/ports/secret_source.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/network/credentials.h"

namespace bailiff::ports {
namespace {

constexpr absl::Duration kCallbackLifetime = absl::Minutes(5);
constexpr absl::Duration kFileLifetime = absl::Seconds(1);
constexpr absl::Duration kFailureLifetime = absl::Seconds(1);

// An error's message goes after the secret's origin.
absl::StatusOr<std::string> CleanSecret(absl::string_view text) {
  text = absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xef\xbb\xbf"));
  if (text.empty()) return absl::NotFoundError("has no secret");
  if (std::ranges::any_of(text, absl::ascii_iscntrl)) {
    return absl::InvalidArgumentError(
        "has several lines or a control character, as no header can");
  }
  if (text.size() < kLeastSecretBytes || text.size() > kMostSecretBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("has a secret that is not from ", kLeastSecretBytes,
                     " to ", kMostSecretBytes, " bytes long"));
  }
  return std::string(text);
}

absl::StatusOr<std::string> ReadSecretFile(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, 2 * kMostSecretBytes);
  if (text.ok()) return CleanSecret(*text);
  return absl::NotFoundError(absl::StrCat(
      "cannot be read: ", EscapeForDisplay(text.status().message())));
}

absl::StatusOr<std::string> AskCallback(const AskForSecret& ask,
                                        const std::string& variable,
                                        const std::string& host,
                                        const std::stop_token& stop) {
  if (!ask) return absl::NotFoundError("is not there for this run");
  v1::CredentialRequest request;
  request.set_variable(variable);
  request.set_host(host);
  const absl::StatusOr<std::string> answer = ask(request, stop);
  if (answer.ok()) return CleanSecret(*answer);
  // Its message could have the secret.
  return absl::NotFoundError(absl::StrCat(
      "failed with ", absl::StatusCodeToString(answer.status().code())));
}

}  // namespace

SecretSource::SecretSource(const v1::Credential& credential, const Host& host,
                           AskForSecret ask) {
  if (credential.from_callback()) {
    origin_ = "the host's credential callback";
    lifetime_ = kCallbackLifetime;
    fetch_ =
        std::bind_front(AskCallback, std::move(ask), credential.variable());
  } else if (std::string path = credential.from_file(); !path.empty()) {
    origin_ = "the file " + EscapeForDisplay(path);
    lifetime_ = kFileLifetime;
    if (path.starts_with("~/")) path = host.home + path.substr(1);
    fetch_ = [path](const auto&...) { return ReadSecretFile(path); };
  } else {
    const std::string name = SourceVariable(credential);
    origin_ = "the host's variable " + name;
    fetch_ = [value = host.Variable(name)](const auto&...) {
      return CleanSecret(value);
    };
  }
}

SecretSource::SecretSource(std::string secret)
    : origin_("the user's setting"),
      fetch_([secret = std::move(secret)](const auto&...) {
        return CleanSecret(secret);
      }) {}

absl::StatusOr<std::string> SecretSource::Get(const std::string& host,
                                              const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (SteadyNow() >= stale_at_) {
    secret_ = fetch_(host, stop);
    stale_at_ = SteadyNow() + (secret_.ok() ? lifetime_ : kFailureLifetime);
  }
  if (secret_.ok()) return secret_;
  return absl::NotFoundError(
      absl::StrCat(origin_, " ", secret_.status().message()));
}

}  // namespace bailiff::ports
