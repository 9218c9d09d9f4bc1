#include "policy/files/path_pattern.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/glob/glob.h"

namespace bailiff {
namespace {

constexpr size_t kLongestPattern = 4096;
constexpr size_t kMostGlobs = 60;
constexpr size_t kMostMatches = 1024;
constexpr size_t kMostNamesSearched = 1'000'000;

bool LiesWithin(absl::string_view path, absl::string_view folder,
                LetterCase letters) {
  if (letters == LetterCase::kExact) return IsWithin(path, folder);
  return absl::StartsWithIgnoreCase(path, folder) &&
         IsWithin(path, path.substr(0, folder.size()));
}

}  // namespace

absl::StatusOr<std::vector<PathPattern>> PathPattern::Parse(
    absl::string_view text, absl::string_view folder, absl::string_view home) {
  if (text.empty()) return absl::InvalidArgumentError("the path is empty");
  if (text.size() > kLongestPattern || absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a path has at most ", kLongestPattern, " bytes, and no NUL"));
  }
  const std::optional<std::vector<std::string>> choices = ChoicesOf(text);
  if (!choices) {
    return absl::InvalidArgumentError(
        absl::StrCat("its braces give more than ", kMostChoices, " choices"));
  }
  std::vector<PathPattern> patterns;
  for (const std::string& choice : *choices) {
    ASSIGN_OR_RETURN(PathPattern pattern, ParseChoice(choice, folder, home));
    patterns.push_back(std::move(pattern));
  }
  return patterns;
}

absl::StatusOr<PathPattern> PathPattern::ParseChoice(absl::string_view text,
                                                     absl::string_view folder,
                                                     absl::string_view home) {
  PathPattern pattern{std::string(IsAbsolute(text) ? "/" : folder)};
  if (text == "~" || absl::StartsWith(text, "~/")) {
    pattern.base_ = std::string(home);
    text.remove_prefix(1);
  } else if (absl::StartsWith(text, "~") || absl::StartsWith(text, "$")) {
    return absl::InvalidArgumentError(
        "only \"~/\" is expanded; put \"./\" before a name that starts with "
        "\"~\" or \"$\"");
  }
  for (const absl::string_view part : absl::StrSplit(text, '/')) {
    if (part.empty() || part == ".") continue;
    const std::optional<std::string> name = PlainName(part);
    if (name && pattern.literal()) {
      absl::StrAppend(&pattern.base_, "/", *name);
    } else if (part == "..") {
      return absl::InvalidArgumentError("\"..\" cannot follow a wildcard");
    } else {
      pattern.globs_.emplace_back(part);
    }
  }
  while (!pattern.literal() && pattern.globs_.back() == "**") {
    pattern.globs_.pop_back();
  }
  if (pattern.globs_.size() > kMostGlobs) {
    return absl::InvalidArgumentError(
        absl::StrCat("a glob has at most ", kMostGlobs, " parts"));
  }
  pattern.base_ = CleanPath(pattern.base_);
  return pattern;
}

PathPattern PathPattern::WithBase(std::string base) const {
  PathPattern moved(std::move(base));
  moved.globs_ = globs_;
  return moved;
}

bool PathPattern::SpellsName() const {
  if (literal()) return true;
  const absl::string_view start = absl::StripPrefix(globs_.back(), ".");
  return start.find_first_of("*?[") != 0;
}

PathPattern::Progress PathPattern::SkipEmptyFolders(Progress progress) const {
  for (size_t i = 0; i < globs_.size(); ++i) {
    if ((progress >> i & 1) != 0 && globs_[i] == "**") {
      progress |= Progress{2} << i;
    }
  }
  return progress;
}

PathPattern::Progress PathPattern::Step(Progress progress,
                                        absl::string_view name,
                                        LetterCase letters) const {
  Progress next = 0;
  for (size_t i = 0; i < globs_.size(); ++i) {
    if ((progress >> i & 1) == 0) continue;
    if (globs_[i] == "**") {
      if (name != ".git") next |= Progress{1} << i;
    } else if (NameMatches(globs_[i], name, letters)) {
      next |= Progress{2} << i;
    }
  }
  return SkipEmptyFolders(next);
}

PathPattern::Progress PathPattern::Walk(absl::string_view path,
                                        LetterCase letters) const {
  if (!LiesWithin(path, base_, letters)) return 0;
  Progress progress = SkipEmptyFolders(1);
  for (const absl::string_view name :
       absl::StrSplit(path.substr(base_.size()), '/', absl::SkipEmpty())) {
    progress = Step(progress, name, letters);
  }
  return progress;
}

bool PathPattern::MayMatchName(absl::string_view name,
                               LetterCase letters) const {
  if (!literal()) return NameMatches(globs_.back(), name, letters);
  return absl::EndsWithIgnoreCase(base_, name);
}

std::string PathPattern::NameFragment() const {
  if (literal()) return absl::StrCat(BaseName(base_), "/");
  // What follows a bracket may be a set, in which nothing is plain text.
  const absl::string_view glob = globs_.back();
  absl::string_view longest;
  for (const absl::string_view run : absl::StrSplit(
           glob.substr(0, glob.find('[')), absl::ByAnyChar("*?\\"))) {
    if (run.size() > longest.size()) longest = run;
  }
  return std::string(longest);
}

bool PathPattern::Matches(absl::string_view path, LetterCase letters) const {
  return (Walk(path, letters) & Complete()) != 0;
}

bool PathPattern::LeadsInto(absl::string_view folder,
                            LetterCase letters) const {
  if (folder.size() < base_.size()) return LiesWithin(base_, folder, letters);
  return (Walk(folder, letters) & ~Complete()) != 0;
}

absl::StatusOr<std::vector<std::string>> PathPattern::Expand() const {
  if (literal()) return std::vector<std::string>{base_};
  std::vector<std::string> matches;
  std::vector<std::pair<std::string, Progress>> pending = {
      {base_, SkipEmptyFolders(1)}};
  size_t searched = 0;
  while (!pending.empty()) {
    const auto [folder, progress] = std::move(pending.back());
    pending.pop_back();
    const auto entries = ListDirectory(folder);
    if (!entries.ok()) continue;
    for (const DirectoryEntry& entry : *entries) {
      const Progress next = Step(progress, entry.name, LetterCase::kExact);
      if ((next & Complete()) != 0) {
        matches.push_back(JoinPath(folder, entry.name));
      } else if (next != 0 && entry.type == FileType::kDirectory) {
        pending.emplace_back(JoinPath(folder, entry.name), next);
      }
    }
    searched += entries->size();
    if (matches.size() > kMostMatches || searched > kMostNamesSearched) {
      return absl::InvalidArgumentError(
          absl::StrCat("it matches more than ", kMostMatches,
                       " paths or searches more than ", kMostNamesSearched,
                       "; name their folder instead"));
    }
  }
  std::ranges::sort(matches);
  return matches;
}

std::string AsLiteralPattern(absl::string_view path) {
  std::string pattern;
  for (const char c : path) {
    if (absl::StrContains("*?[]{}\\", c)) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace bailiff
