#include "policy/files/changes/tokens.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "policy/files/git/git_config.h"

namespace bailiff {
namespace {

// What a key ends in, or a command line has before "=".
constexpr absl::string_view kTokenWords[] = {
    "extraheader", "token",  "password", "passwd",  "secret",
    "_auth",       "apikey", "api-key",  "api_key", "smtppass"};
constexpr absl::string_view kHiddenMark = "# hidden by Bailiff: ";
// Anything shorter before the "@", without a password, is an account's name.
constexpr size_t kShortestToken = 20;
// Each costs a file in the ledger. Later ones in a file count as the user's.
constexpr int kMostOwnTokens = 100;

// With their ends. A backslash at the end joins the next.
std::vector<absl::string_view> WholeLines(absl::string_view text) {
  std::vector<absl::string_view> lines;
  size_t start = 0;
  for (size_t end = 0; end < text.size();) {
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
    const absl::string_view line = text.substr(start, end - start);
    if (end < text.size() &&
        (absl::EndsWith(line, "\\\n") || absl::EndsWith(line, "\\\r\n"))) {
      continue;
    }
    lines.push_back(line);
    start = end;
  }
  return lines;
}

bool AssignsToken(absl::string_view line) {
  constexpr absl::string_view kAround = " \t\r\n\"'";
  line = line.substr(0, line.find_last_not_of(kAround) + 1);
  for (size_t sign = line.find('='); sign != line.npos;
       sign = line.find('=', sign + 1)) {
    const absl::string_view key =
        line.substr(0, line.substr(0, sign).find_last_not_of(kAround) + 1);
    if (std::ranges::none_of(kTokenWords, [&](absl::string_view word) {
          return absl::EndsWithIgnoreCase(key, word);
        })) {
      continue;
    }
    const absl::string_view value =
        absl::ClippedSubstr(line, line.find_first_not_of(kAround, sign + 1));
    if (!value.empty() && !absl::StartsWith(value, "${") && value != "true" &&
        value != "false") {
      return true;
    }
  }
  return false;
}

std::string WithoutLogins(absl::string_view rest) {
  std::string kept;
  for (size_t scheme = rest.find("://"); scheme != rest.npos;
       scheme = rest.find("://")) {
    absl::StrAppend(&kept, rest.substr(0, scheme + 3));
    rest.remove_prefix(scheme + 3);
    const size_t at = rest.substr(0, rest.find_first_of("/ \t\n")).rfind('@');
    const absl::string_view login = rest.substr(0, at);
    if (at != rest.npos && !absl::StrContains(login, "${") &&
        (absl::StrContains(login, ':') || at >= kShortestToken)) {
      rest.remove_prefix(at + 1);
    }
  }
  return absl::StrCat(kept, rest);
}

std::string WithoutTokens(absl::string_view line) {
  // A setting may follow its section on the same line.
  size_t section = 0;
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "[")) {
    const size_t quoted = line.find("\"]");
    section = quoted < line.find(']') ? quoted + 2 : line.find(']') + 1;
  }
  const absl::string_view setting = line.substr(section);
  if (!AssignsToken(setting)) return WithoutLogins(line);
  const absl::string_view key = setting.substr(0, setting.find_first_of("=\n"));
  return WithoutLogins(absl::StrCat(line.substr(0, section), kHiddenMark,
                                    absl::StripAsciiWhitespace(key), "\n"));
}

// Tools that rewrite a file space it in their own way.
std::string Squeezed(absl::string_view line) {
  return absl::StrReplaceAll(
      line, {{" ", ""}, {"\t", ""}, {"\r", ""}, {"\n", ""}, {"\"", ""}});
}

std::string AsShown(absl::string_view line, const Ledger& ledger, int& tokens) {
  std::string shown = WithoutTokens(line);
  const bool own = shown != line && ++tokens <= kMostOwnTokens &&
                   ledger.Recall(Ledger::Note::kOwnToken, Squeezed(line));
  return own ? std::string(line) : shown;
}

void AppendLine(std::string& text, absl::string_view line) {
  if (!text.empty() && text.back() != '\n') text += '\n';
  absl::StrAppend(&text, line);
}

// If it was the last and ends in a backslash, it must not take in what follows.
void AppendHiddenLine(std::string& text, absl::string_view line) {
  AppendLine(text, line);
  if (absl::EndsWith(absl::StripSuffix(absl::StripSuffix(line, "\n"), "\r"),
                     "\\")) {
    AppendLine(text, "\n");
  }
}

}  // namespace

bool MayBeSettingsFile(absl::string_view name) {
  return HasWord(".npmrc config config.worktree", absl::AsciiStrToLower(name));
}

bool IsSettingsFile(absl::string_view name, absl::string_view text) {
  if (!absl::EqualsIgnoreCase(name, "config")) return MayBeSettingsFile(name);
  return !ParseGitConfig(text).Value("core", "repositoryformatversion").empty();
}

bool HoldsToken(absl::string_view text) {
  return std::ranges::any_of(WholeLines(text), [](absl::string_view line) {
    return WithoutTokens(line) != line;
  });
}

std::string HideTokens(absl::string_view text, const Ledger& ledger) {
  std::string shown;
  int tokens = 0;
  for (const absl::string_view line : WholeLines(text)) {
    shown += AsShown(line, ledger, tokens);
  }
  return shown;
}

std::string RestoreTokens(absl::string_view written, absl::string_view real,
                          bool keep_all, Ledger& ledger) {
  std::multimap<std::string, absl::string_view> hidden;
  int tokens = 0;
  for (const absl::string_view line : WholeLines(real)) {
    const std::string shown = AsShown(line, ledger, tokens);
    if (shown != line) hidden.emplace(Squeezed(shown), line);
  }
  std::string stored;
  tokens = 0;
  for (const absl::string_view line : WholeLines(written)) {
    const std::string key = Squeezed(line);
    if (const auto was = hidden.lower_bound(key);
        was != hidden.end() && was->first == key) {
      AppendHiddenLine(stored, was->second);
      hidden.erase(was);
      continue;
    }
    if (WithoutTokens(line) != line && ++tokens <= kMostOwnTokens) {
      ledger.Remember(Ledger::Note::kOwnToken, key);
    }
    AppendLine(stored, line);
  }
  if (!keep_all || hidden.empty()) return stored;
  // First, so that nothing that the command wrote can run on into them.
  std::string kept;
  for (const auto& [shown, line] : hidden) AppendHiddenLine(kept, line);
  AppendLine(kept, stored);
  return kept;
}

}  // namespace bailiff
