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

}  // namespace

bool ReplacePlaceholder(const v1::Credential& credential,
                        const std::string& placeholder,
                        const std::string& secret,
                        std::vector<net::HttpField>& fields) {
  const std::string only = HeaderOf(credential);
  int count = 0;
  for (auto& [name, value] : fields) {
    if (only.empty() ? !MayCarrySecret(name)
                     : !absl::EqualsIgnoreCase(name, only)) {
      continue;
    }
    std::string login;
    if (absl::StartsWithIgnoreCase(value, kBasic) &&
        absl::Base64Unescape(value.substr(kBasic.size()), &login) &&
        absl::StrReplaceAll({{placeholder, secret}}, &login) > 0) {
      value = absl::StrCat(kBasic, absl::Base64Escape(login));
      ++count;
    } else {
      count += absl::StrReplaceAll({{placeholder, secret}}, &value);
    }
  }
  return count > 0;
}

std::optional<net::HttpField> FieldToAdd(
    const v1::Credential& credential, const std::string& secret,
    const std::string& target, const std::vector<net::HttpField>& fields) {
  net::HttpField added{HeaderOf(credential)};
  std::string user = credential.basic_user();
  if (added.name.empty() && std::ranges::any_of(kGitTargets, [&](auto part) {
        return absl::StrContains(target, part);
      })) {
    added.name = kAuthorization;
    user = kGitUser;
  }
  if (added.name.empty() || std::ranges::any_of(fields, [&](const auto& field) {
        return absl::EqualsIgnoreCase(field.name, added.name);
      })) {
    return std::nullopt;
  }
  if (user.empty()) {
    const std::string text = credential.header().substr(added.name.size() + 1);
    added.value = absl::StrReplaceAll(absl::StripAsciiWhitespace(text),
                                      {{kSecretMark, secret}});
  } else {
    added.value = absl::StrCat(kBasic, absl::Base64Escape(user + ":" + secret));
  }
  return added;
}

}  // namespace bailiff::ports
