#include "policy/environment/variable_names.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/url.h"

namespace bailiff {
namespace {

// Secret wherever they stand in a name.
constexpr absl::string_view kSecretFragments[] = {
    "SECRET",     "TOKEN",   "PASSWORD",  "PASSWD",           "PASSPHRASE",
    "CREDENTIAL", "APIKEY",  "ACCESSKEY", "PRIVATEKEY",       "COOKIE",
    "BEARER",     "WEBHOOK", "MNEMONIC",  "AUTHORIZATION",    "XAUTHORITY",
    "KUBECONFIG", "NETRC",   "KEYSTORE",  "CONNECTION_STRING"};

// Secret as a whole word: AUTH is, and AUTHOR is not.
constexpr absl::string_view kSecretWords[] = {
    "KEY", "KEYS", "PASS",  "PWD",     "PW",       "AUTH", "OAUTH",
    "PAT", "JWT",  "CREDS", "PRIVATE", "SESSION",  "DSN",  "SALT",
    "OTP", "TOTP", "PIN",   "SAS",     "SIGNATURE"};

}  // namespace

bool LooksSecret(absl::string_view name, absl::string_view value) {
  const std::string upper = absl::AsciiStrToUpper(name);
  for (const absl::string_view fragment : kSecretFragments) {
    if (absl::StrContains(upper, fragment)) return true;
  }
  for (const absl::string_view word :
       absl::StrSplit(upper, absl::ByAnyChar("_-.:/"))) {
    if (std::ranges::count(kSecretWords, word) > 0) return true;
  }
  return HasUrlWithLogin(value) || absl::StrContains(value, "PRIVATE KEY-----");
}

}  // namespace bailiff
