#include "policy/scripts/glob.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace bailiff::scripts {
namespace {

constexpr size_t kMaxPatternBytes = 256;
constexpr size_t kMaxAlternatives = 256;

// How far one element of a pattern, and what it matched, reach.
struct Advance {
  size_t pattern = 1;
  size_t name = 1;
};

// Returns only to the last star, so that no pattern takes exponential time.
template <typename Sequence, typename Star, typename MatchOne>
bool MatchWithStars(const Sequence& pattern, const Sequence& name, Star star,
                    MatchOne match_one) {
  size_t p = 0;
  size_t n = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  while (n < name.size()) {
    if (p < pattern.size() && pattern[p] == star) {
      retry = {++p, n};
    } else if (const std::optional<Advance> step =
                   p < pattern.size() ? match_one(p, n) : std::nullopt) {
      p += step->pattern;
      n += step->name;
    } else if (retry) {
      p = retry->first;
      n = ++retry->second;
    } else {
      return false;
    }
  }
  while (p < pattern.size() && pattern[p] == star) ++p;
  return p == pattern.size();
}

std::optional<Advance> AdvanceIf(bool matched, Advance advance = {}) {
  return matched ? std::optional(advance) : std::nullopt;
}

bool InClass(absl::string_view set, char c) {
  const bool negated = set[0] == '!' || set[0] == '^';
  for (size_t i = negated ? 1 : 0; i < set.size(); ++i) {
    const char low = set[i];
    if (i + 2 < set.size() && set[i + 1] == '-') i += 2;
    if (low <= c && c <= set[i]) return !negated;
  }
  return negated;
}

}  // namespace

bool MatchesStars(absl::string_view pattern, absl::string_view name) {
  return MatchWithStars(pattern, name, '*', [&](size_t p, size_t n) {
    return AdvanceIf(pattern[p] == name[n]);
  });
}

bool MatchesPart(absl::string_view pattern, absl::string_view name) {
  return MatchWithStars(pattern, name, '*', [&](size_t p, size_t n) {
    size_t width = 1;  // Of the UTF-8 character.
    while (n + width < name.size() && (name[n + width] & 0xc0) == 0x80) ++width;
    if (pattern[p] == '?') return AdvanceIf(true, {1, width});
    const size_t end =
        pattern[p] == '[' ? pattern.find(']', p + 2) : pattern.npos;
    if (end == pattern.npos) return AdvanceIf(pattern[p] == name[n]);
    return AdvanceIf(InClass(pattern.substr(p + 1, end - p - 1), name[n]),
                     {end - p + 1, width});
  });
}

bool MatchesParts(absl::string_view pattern, absl::string_view name,
                  char separator) {
  const std::vector<absl::string_view> patterns =
      absl::StrSplit(pattern, separator);
  const std::vector<absl::string_view> names = absl::StrSplit(name, separator);
  return MatchWithStars(patterns, names, "**", [&](size_t p, size_t n) {
    return AdvanceIf(MatchesPart(patterns[p], names[n]));
  });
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
