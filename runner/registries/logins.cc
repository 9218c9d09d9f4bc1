#include "runner/registries/logins.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "policy/environment/variable_names.h"
#include "re2/re2.h"
#include "runner/registries/address.h"

namespace bailiff::registries {
namespace {

// A shorter secret may well be an ordinary word too.
constexpr size_t kShortestTelltale = 12;

// Its `default` entry is for no registry in particular, and is not used.
void SetNetrcLogin(std::string netrc, const Address& address,
                   internal::Registry& registry) {
  RE2::GlobalReplace(&netrc, R"((?m)^\s*#.*)", "");
  re2::StringPiece rest(netrc);
  const auto next = [&] {
    std::string quoted;
    std::string plain;
    RE2::Consume(&rest, R"re(\s*(?:"([^"]*)"|(\S+)|$))re", &quoted, &plain);
    return quoted + plain;
  };
  bool matches = false;
  while (!rest.empty()) {
    const std::string word = next();
    if (word == "machine" || word == "default") {
      if (matches) return;
      const std::string name = word == "machine" ? next() : "";
      matches = absl::EqualsIgnoreCase(name, address.host.text) ||
                absl::EqualsIgnoreCase(name, address.Server());
    } else if (word == "login" || word == "password" || word == "account") {
      const std::string value = next();
      if (matches && word == "login") registry.set_user(value);
      if (matches && word == "password") registry.set_password(value);
    }
  }
}

bool HasLogin(const internal::Registry& registry) {
  return !registry.user().empty() || !registry.password().empty() ||
         !registry.token().empty();
}

// PRIVATE_REGISTRY or NETRC only looks like a secret.
bool NamesPlace(const std::string& value, const internal::Findings& findings) {
  if (value.starts_with('/') || absl::StrContains(value, "://")) return true;
  const std::optional<Address> named = Address::Parse("https://" + value);
  return named && std::ranges::any_of(findings.registries(), [&](auto& one) {
           const std::optional<Address> known = Address::Parse(one.url());
           return known && known->host == named->host;
         });
}

void AddSecretsOfQuery(const std::string& url,
                       std::vector<std::string>& secrets) {
  re2::StringPiece rest(url);
  for (std::string name, value; RE2::FindAndConsume(
           &rest, R"([?&]([^=&#]+)=([^&#]*))", &name, &value);) {
    if (name == "sig" || LooksSecret(name, value)) secrets.push_back(value);
  }
}

// Words and numbers keep to one kind of character for longer than chance does.
bool LooksDrawn(absl::string_view part) {
  static const RE2* const hexadecimal = new RE2("[[:xdigit:]]{24,}");
  if (RE2::FullMatch(re2::StringPiece(part.data(), part.size()), *hexadecimal))
    return true;
  if (part.size() < 16 || std::ranges::none_of(part, absl::ascii_isupper))
    return false;
  const auto kind = [](char c) {
    return absl::ascii_isupper(c) ? 1 : absl::ascii_isdigit(c) ? 2 : 0;
  };
  size_t changes = 0;
  for (size_t i = 1; i < part.size(); ++i) {
    changes += kind(part[i]) != kind(part[i - 1]) ? 1 : 0;
  }
  return 7 * changes >= 3 * part.size();
}

// Some registries take the token as a folder's name.
void AddSecretsOfPath(const Address& address,
                      std::vector<std::string>& secrets) {
  absl::string_view before;
  for (const absl::string_view part : absl::StrSplit(address.path, '/')) {
    if (before == "auth" || LooksDrawn(part)) secrets.emplace_back(part);
    before = part;
  }
}

}  // namespace

absl::Status TakeLoginsOut(const UserSettings& settings,
                           internal::Findings& findings) {
  std::string shown;
  for (auto* texts : {findings.mutable_files(), findings.mutable_variables()}) {
    for (auto& [name, text] : *texts) {
      text = WithoutLogins(text);
      absl::StrAppend(&shown, text, "\n");
    }
  }
  std::vector<std::string> secrets;
  const auto all = std::move(*findings.mutable_registries());
  findings.clear_registries();
  for (internal::Registry registry : all) {
    const std::optional<Address> address = Address::Parse(registry.url());
    if (!address) {
      // As a password with a slash in it makes it, which would then be shown.
      if (absl::StartsWithIgnoreCase(registry.url(), "http")) {
        return absl::InvalidArgumentError("one of their addresses is no URL");
      }
      continue;
    }
    // As with a quote or a space in the password.
    if (!address->password.empty() &&
        absl::StrContains(absl::AsciiStrToLower(shown),
                          "@" + address->host.text)) {
      return absl::InvalidArgumentError(
          "a login cannot be taken out of its address. Percent-encode it, and "
          "start the address with https://");
    }
    AddSecretsOfQuery(registry.url(), secrets);
    AddSecretsOfPath(*address, secrets);
    registry.set_url(address->Url());
    if (!HasLogin(registry)) {
      registry.set_user(address->user);
      registry.set_password(address->password);
    }
    for (const UserSettings::File* netrc : settings.FilesOf("netrc")) {
      if (!HasLogin(registry)) SetNetrcLogin(netrc->text, *address, registry);
    }
    secrets.insert(
        secrets.end(),
        {registry.token(),
         registry.password().empty() ? registry.user() : registry.password()});
    absl::StrAppend(&shown, registry.url(), "\n");
    *findings.add_registries() = std::move(registry);
  }
  for (const auto& [name, value] : settings.variables) {
    if (LooksSecret(name, value) && !NamesPlace(value, findings)) {
      secrets.push_back(value);
    }
  }
  if (std::ranges::any_of(secrets, [&](const std::string& secret) {
        return secret.size() >= kShortestTelltale &&
               absl::StrContains(shown, secret);
      })) {
    return absl::FailedPreconditionError(
        "a secret is part of an address, which commands would have to see");
  }
  return absl::OkStatus();
}

}  // namespace bailiff::registries
