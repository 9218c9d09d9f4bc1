#include "runner/redact/shapes.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace bailiff {
namespace {

bool IsAlphanumeric(char c) { return absl::ascii_isalnum(c); }
bool IsCapital(char c) {
  return absl::ascii_isupper(c) || absl::ascii_isdigit(c);
}
bool IsBase64Url(char c) { return IsAlphanumeric(c) || c == '-' || c == '_'; }
bool IsDotted(char c) { return IsBase64Url(c) || c == '.'; }

constexpr TokenShape kTokenShapes[] = {
    // GitHub and GitLab.
    {"ghp_", IsAlphanumeric, 30},
    {"gho_", IsAlphanumeric, 30},
    {"ghu_", IsAlphanumeric, 30},
    {"ghs_", IsDotted, 30},
    {"ghr_", IsAlphanumeric, 30},
    {"github_pat_", IsBase64Url, 40},
    {"glpat-", IsDotted, 20},
    // Package registries.
    {"npm_", IsAlphanumeric, 36},
    {"pypi-AgE", IsBase64Url, 40},
    {"dckr_pat_", IsBase64Url, 20},
    {"hf_", IsAlphanumeric, 34, true},
    // Anthropic and OpenAI.
    {"sk-ant-", IsBase64Url, 20},
    {"sk-proj-", IsBase64Url, 20},
    {"sk-svcacct-", IsBase64Url, 20},
    {"sk-admin-", IsBase64Url, 20},
    {"sk-", IsAlphanumeric, 32, true},
    // AWS and Google.
    {"AKIA", IsCapital, 16, true},
    {"ASIA", IsCapital, 16, true},
    {"AIzaSy", IsBase64Url, 33},
    {"ya29.", IsDotted, 30},
    {"GOCSPX-", IsBase64Url, 20},
    // Slack and Stripe.
    {"xoxb-", IsBase64Url, 20},
    {"xoxp-", IsBase64Url, 20},
    {"xoxa-", IsBase64Url, 20},
    {"xapp-1-", IsBase64Url, 20},
    {"sk_live_", IsAlphanumeric, 20},
    {"rk_live_", IsAlphanumeric, 20},
    {"whsec_", IsAlphanumeric, 24},
    // JSON Web Tokens, whose header starts with "alg", "typ" or "kid".
    {"eyJhbGci", IsDotted, 30},
    {"eyJ0eXAi", IsDotted, 30},
    {"eyJraWQi", IsDotted, 30},
    // age.
    {"AGE-SECRET-KEY-", IsCapital, 50},
};

// A letter can end a separator: "\n" in JSON, or an escape sequence.
bool EndsWithSeparator(absl::string_view text) {
  if (text.empty() || !IsAlphanumeric(text.back())) return true;
  text.remove_suffix(1);
  if (absl::EndsWith(text, "\\")) return true;
  while (!text.empty() &&
         (absl::ascii_isdigit(text.back()) || text.back() == ';')) {
    text.remove_suffix(1);
  }
  return absl::EndsWith(text, "\x1b[");
}

}  // namespace

bool TokenShape::Follows(absl::string_view before, bool coloured) const {
  return absl::ConsumeSuffix(&before, prefix) &&
         (!starts_word || coloured || EndsWithSeparator(before));
}

std::span<const TokenShape> TokenShapes() { return kTokenShapes; }

bool EndsWithKeyHeader(absl::string_view before) {
  if (!absl::ConsumeSuffix(&before, "PRIVATE KEY-----") &&
      !absl::ConsumeSuffix(&before, "PRIVATE KEY BLOCK-----")) {
    return false;
  }
  const size_t dashes = before.rfind("-----");
  return dashes != absl::string_view::npos &&
         absl::StartsWith(before.substr(dashes), "-----BEGIN ");
}

bool CanStartKey(char first) {
  return absl::ascii_isspace(first) || IsAlphanumeric(first) || first == '\\';
}

}  // namespace bailiff
