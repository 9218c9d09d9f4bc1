#include "services/diff/ignore_list.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"

namespace bailiff::diff {
namespace {

// A tab stays, and so does a space after a backslash.
absl::string_view WithoutLastSpaces(absl::string_view line) {
  size_t end = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') continue;
    if (line[i] == '\\') ++i;
    end = i + 1;
  }
  return line.substr(0, end);
}

}  // namespace

void IgnoreList::Add(absl::string_view text) {
  for (absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    line = absl::StripSuffix(line, "\r");
    line = WithoutLastSpaces(line.substr(0, line.find('\0')));
    if (absl::StartsWith(line, "#")) continue;
    Pattern pattern;
    pattern.negated = absl::ConsumePrefix(&line, "!");
    pattern.only_folders = absl::ConsumeSuffix(&line, "/");
    pattern.whole_path = absl::StrContains(line, '/');
    absl::ConsumePrefix(&line, "/");
    if (line.empty() || absl::EndsWith(line, "/")) continue;
    pattern.glob = std::string(line);
    pattern.plain_start = std::min(line.find_first_of("*?[\\"), line.size());
    // "**/" can stand for nothing, with its slash.
    pattern.plain_end = line.size() - (line.find_last_of("*?[]\\/") + 1);
    patterns_.push_back(std::move(pattern));
  }
}

std::optional<bool> IgnoreList::Ignores(absl::string_view path, bool folder,
                                        LetterCase letters) const {
  const absl::string_view name = BaseName(path);
  for (auto one = patterns_.rbegin(); one != patterns_.rend(); ++one) {
    if (one->only_folders && !folder) continue;
    const absl::string_view glob = one->glob;
    const absl::string_view text = one->whole_path ? path : name;
    const absl::string_view start = glob.substr(0, one->plain_start);
    const absl::string_view end = glob.substr(glob.size() - one->plain_end);
    const bool may_match =
        letters == LetterCase::kExact
            ? absl::EndsWith(text, end) && absl::StartsWith(text, start)
            : absl::EndsWithIgnoreCase(text, end) &&
                  absl::StartsWithIgnoreCase(text, start);
    if (may_match && GitGlobMatches(glob, text, letters)) return !one->negated;
  }
  return std::nullopt;
}

}  // namespace bailiff::diff
