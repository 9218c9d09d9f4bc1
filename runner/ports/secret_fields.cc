#include "runner/ports/secret_fields.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "policy/network/credentials.h"

namespace bailiff::ports {
namespace {

constexpr absl::string_view kBasic = "Basic ";
constexpr char kAuthorization[] = "Authorization";

// Git reads no variable for a token. Forges take one with any user's name, and
// some with only this.
constexpr char kGitUser[] = "x-access-token";
constexpr absl::string_view kGitTargets[] = {"/info/refs?service=git-",
                                             "/git-upload-pack",
                                             "/git-receive-pack", "/info/lfs/"};

// Empty if the credential names none.
std::string HeaderOf(const v1::Credential& credential) {
  if (!credential.basic_user().empty()) return kAuthorization;
  return credential.header().substr(0, credential.header().find(':'));
}

std::string OwnValueOf(const v1::Credential& credential,
                       const std::string& secret) {
  const std::string& header = credential.header();
  if (!header.empty()) {
    const std::string text = header.substr(header.find(':') + 1);
    return absl::StrReplaceAll(absl::StripAsciiWhitespace(text),
                               {{kSecretMark, secret}});
  }
  const std::string& user = credential.basic_user();
  return absl::StrCat(
      kBasic, absl::Base64Escape(
                  absl::StrCat(user.empty() ? kGitUser : user, ":", secret)));
}

bool DecodeLogin(const std::string& value, std::string& login) {
  return absl::StartsWithIgnoreCase(value, kBasic) &&
         absl::Base64Unescape(value.substr(kBasic.size()), &login);
}

// Returns whether it had the placeholder.
bool ReplaceIn(std::string& value, const std::string& as_sent,
               const std::string& placeholder, const std::string& secret) {
  std::string login;
  // If it took another secret to make it base64, that one would be decoded and
  // encoded anew, in a form that no mask knows.
  if (DecodeLogin(as_sent, login) && DecodeLogin(value, login) &&
      absl::StrReplaceAll({{placeholder, secret}}, &login) > 0) {
    value = absl::StrCat(kBasic, absl::Base64Escape(login));
    return true;
  }
  return absl::StrReplaceAll({{placeholder, secret}}, &value) > 0;
}

}  // namespace

bool ReplacePlaceholder(const v1::Credential& credential,
                        const std::string& placeholder,
                        const std::string& secret,
                        const std::vector<net::HttpField>& sent,
                        std::vector<net::HttpField>& fields) {
  const std::string only = HeaderOf(credential);
  bool found = false;
  for (size_t i = 0; i < sent.size(); ++i) {
    auto& [name, value] = fields[i];
    const bool fits = only.empty() ? MayCarrySecret(name)
                                   : absl::EqualsIgnoreCase(name, only);
    if (!fits || !ReplaceIn(value, sent[i].value, placeholder, secret))
      continue;
    found = true;
    // Text around a secret can make a server cut it up.
    if (!only.empty()) value = OwnValueOf(credential, secret);
  }
  return found;
}

std::optional<net::HttpField> FieldToAdd(
    const v1::Credential& credential, const std::string& secret,
    const std::string& target, const std::vector<net::HttpField>& fields) {
  std::string name = HeaderOf(credential);
  if (name.empty() && std::ranges::any_of(kGitTargets, [&](auto part) {
        return absl::StrContains(target, part);
      })) {
    name = kAuthorization;
  }
  if (name.empty() || std::ranges::any_of(fields, [&](const auto& field) {
        return absl::EqualsIgnoreCase(field.name, name);
      })) {
    return std::nullopt;
  }
  return net::HttpField{name, OwnValueOf(credential, secret)};
}

}  // namespace bailiff::ports
