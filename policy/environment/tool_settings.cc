#include "policy/environment/tool_settings.h"

#include <algorithm>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "policy/environment/variable_names.h"
#include "policy/glob/glob.h"
#include "re2/re2.h"

namespace bailiff {
namespace {

// As "section.name", whatever the subsection.
constexpr absl::string_view kCredentialKeys[] = {
    "credential.*", "sendemail.*",   "imap.*",      "*.extraheader",
    "*.*proxy*",    "http.sslcert*", "http.sslca*", "*.*pass",
    "*.*key",       "*.*auth",       "*.*pwd",      "core.sshcommand"};

// Their names only seem secret.
constexpr absl::string_view kPublicKeys[] = {
    "alias.*",           "pretty.*",           "user.signingkey",
    "format.signature*", "*.verifysignatures", "interactive.singlekey",
    "trailer.key"};

// Without one of these git would carry on, with another result.
constexpr absl::string_view kCommandKeys[] = {"alias.*",       "filter.*",
                                              "merge.driver",  "diff.command",
                                              "diff.textconv", "gpg.*"};

// Any other address may be a secret in itself, as a web hook's is.
constexpr absl::string_view kAddressKeys[] = {
    "url.*", "remote.*", "submodule.*", "lfs.*", "branch.*", "pretty.*"};

// Those that change what npm does to a project.
constexpr absl::string_view kHarmlessNpmKeys =
    "ignore-scripts save save-exact save-prefix package-lock lockfile-version "
    "legacy-peer-deps strict-peer-deps engine-strict install-links "
    "install-strategy before min-release-age fund audit git-tag-version "
    "sign-git-tag sign-git-commit tag-version-prefix init-author-name "
    "init-author-email init-license init-version";

constexpr char kFailingCommand[] =
    "echo 'bailiff: this git setting holds a credential, so commands do not "
    "get it' >&2; exit 1;";

bool IsAmong(std::span<const absl::string_view> globs, absl::string_view key) {
  return std::ranges::any_of(
      globs, [&](absl::string_view glob) { return NameMatches(glob, key); });
}

// "ssh://git@host" names an account, and keeps it.
std::string WithoutLogin(std::string url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string::npos) return url;
  const size_t start = scheme + 3;
  const absl::string_view rest = absl::string_view(url).substr(start);
  const size_t at = rest.substr(0, rest.find('/')).rfind('@');
  const bool account = absl::StrContains(url.substr(0, scheme), "ssh") &&
                       !absl::StrContains(rest.substr(0, at), ':');
  if (at != absl::string_view::npos && !account) url.erase(start, at + 1);
  return url;
}

bool HoldsSecret(absl::string_view text, SecretFinder finds) {
  static const RE2* const kPasswordFlags = new RE2(
      R"(\bpass:|\bopenssl\b.* -[kK] |\bsshpass\b| (-u|--user)[ =]?\S+:\S)");
  const std::string plain =
      absl::StrReplaceAll(text, {{"ssh://", "ssh:"}, {"://git@", "://"}});
  return finds(plain) || RE2::PartialMatch(plain, *kPasswordFlags);
}

// A condition has to match as it did, so it keeps the account's name.
std::string WithoutPassword(std::string condition) {
  RE2::GlobalReplace(&condition, "(://[^/@:]*:)[^/]*@", "\\1*@");
  RE2::GlobalReplace(&condition, "://[^/@:]{20,}(:\\*)?@", "://*@");
  return condition;
}

}  // namespace

std::optional<GitSetting> WithoutCredentials(GitSetting setting,
                                             SecretFinder finds) {
  const std::string key = setting.section + "." + setting.name;
  if (!IsAmong(kPublicKeys, key) &&
      (IsAmong(kCredentialKeys, key) ||
       (LooksSecret(key, "") && setting.value != "true" &&
        setting.value != "false"))) {
    return std::nullopt;
  }
  if (setting.subsection && setting.section == "includeif") {
    setting.subsection = WithoutPassword(*setting.subsection);
  } else if (setting.subsection) {
    setting.subsection = WithoutLogin(*setting.subsection);
    if (HoldsSecret(*setting.subsection, finds)) return std::nullopt;
  }
  if (!setting.value) return setting;
  if (!IsAmong(kCommandKeys, key) && absl::StrContains(*setting.value, "://")) {
    if (!IsAmong(kAddressKeys, key)) return std::nullopt;
    setting.value = WithoutLogin(*setting.value);
  }
  if (!HoldsSecret(*setting.value, finds)) return setting;
  if (!IsAmong(kCommandKeys, key)) return std::nullopt;
  setting.value =
      (setting.section == "alias" ? "!" : "") + std::string(kFailingCommand);
  return setting;
}

std::string HarmlessNpmSettings(absl::string_view npmrc) {
  std::string kept;
  for (const absl::string_view line : absl::StrSplit(
           absl::StripPrefix(npmrc, "\xEF\xBB\xBF"), absl::ByAnyChar("\r\n"))) {
    const absl::string_view key =
        absl::StripAsciiWhitespace(line.substr(0, line.find('=')));
    if (HasWord(kHarmlessNpmKeys, key)) {
      absl::StrAppend(&kept, line, "\n");
    }
  }
  return kept;
}

}  // namespace bailiff
