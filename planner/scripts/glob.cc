#include "planner/scripts/glob.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "policy/files/path_pattern.h"

namespace bailiff::scripts {
namespace {

constexpr size_t kMaxPatternBytes = 256;
constexpr size_t kMaxAlternatives = 256;

}  // namespace

bool MatchesParts(absl::string_view pattern, absl::string_view name,
                  char separator) {
  const std::vector<absl::string_view> globs =
      absl::StrSplit(pattern, separator);
  const std::vector<absl::string_view> parts = absl::StrSplit(name, separator);
  size_t glob = 0;
  size_t part = 0;
  // Returning only to the last "**" keeps the time from growing exponentially.
  std::optional<std::pair<size_t, size_t>> retry;
  while (part < parts.size()) {
    if (glob < globs.size() && globs[glob] == "**") {
      retry = {++glob, part};
    } else if (glob < globs.size() && NameMatches(globs[glob], parts[part])) {
      ++glob;
      ++part;
    } else if (retry) {
      glob = retry->first;
      part = ++retry->second;
    } else {
      return false;
    }
  }
  while (glob < globs.size() && globs[glob] == "**") ++glob;
  return glob == globs.size();
}

std::optional<std::vector<std::string>> ExpandBraces(
    absl::string_view pattern) {
  if (pattern.size() > kMaxPatternBytes ||
      pattern.find_first_of("(|\\") != pattern.npos ||
      absl::StrContains(pattern, "[:")) {
    return std::nullopt;
  }
  std::vector<std::string> done;
  std::vector<std::string> pending = {std::string(pattern)};
  while (!pending.empty()) {
    const std::string text = std::move(pending.back());
    pending.pop_back();
    const size_t close = text.find('}');
    if (close == text.npos) {
      done.push_back(text);
      continue;
    }
    const size_t open = text.rfind('{', close);
    if (open == text.npos) return std::nullopt;
    const std::vector<std::string> choices =
        absl::StrSplit(text.substr(open + 1, close - open - 1), ',');
    if (choices.size() < 2) return std::nullopt;
    for (size_t i = choices.size(); i-- > 0;) {
      pending.push_back(absl::StrCat(text.substr(0, open), choices[i],
                                     text.substr(close + 1)));
    }
    if (done.size() + pending.size() > kMaxAlternatives) return std::nullopt;
  }
  return done;
}

}  // namespace bailiff::scripts
