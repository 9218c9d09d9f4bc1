#include "policy/files/path_pattern.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr size_t kLongestPattern = 4096;
constexpr size_t kMostGlobs = 60;
constexpr size_t kMostChoices = 256;
constexpr size_t kMostMatches = 1024;
constexpr size_t kMostNamesSearched = 1'000'000;
constexpr size_t kNowhere = absl::string_view::npos;

// The length of the UTF-8 character that starts `text`.
size_t CharacterSize(absl::string_view text) {
  size_t size = 1;
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  return size;
}

// The position of the "]" that ends the set at the start of `glob`.
size_t EndOfSet(absl::string_view glob) {
  const bool negated = glob.size() > 1 && (glob[1] == '!' || glob[1] == '^');
  return glob.find(']', negated ? 3 : 2);
}

absl::string_view TakeCharacter(absl::string_view& text) {
  const absl::string_view character = text.substr(0, CharacterSize(text));
  text.remove_prefix(character.size());
  return character;
}

bool SetHolds(absl::string_view set, absl::string_view character) {
  while (!set.empty()) {
    const absl::string_view low = TakeCharacter(set);
    absl::string_view high = low;
    if (set.size() > 1 && set[0] == '-') {
      set.remove_prefix(1);
      high = TakeCharacter(set);
    }
    if (low <= character && character <= high) return true;
  }
  return false;
}

// Takes one character from both, if they agree. `glob` starts with no "*".
bool TakeMatch(absl::string_view& glob, absl::string_view& name,
               LetterCase letters) {
  const absl::string_view character = TakeCharacter(name);
  if (absl::ConsumePrefix(&glob, "?")) return true;
  if (const size_t end = glob[0] == '[' ? EndOfSet(glob) : kNowhere;
      end != kNowhere) {
    absl::string_view set = glob.substr(1, end - 1);
    glob.remove_prefix(end + 1);
    const bool negated =
        absl::ConsumePrefix(&set, "!") || absl::ConsumePrefix(&set, "^");
    if (negated) return !SetHolds(set, character);
    return SetHolds(set, character) ||
           (letters == LetterCase::kAny &&
            (SetHolds(set, absl::AsciiStrToLower(character)) ||
             SetHolds(set, absl::AsciiStrToUpper(character))));
  }
  if (glob.size() > 1) absl::ConsumePrefix(&glob, "\\");
  const absl::string_view wanted = TakeCharacter(glob);
  return letters == LetterCase::kAny ? absl::EqualsIgnoreCase(wanted, character)
                                     : wanted == character;
}

// The one name that `glob` matches, unless it has a wildcard.
std::optional<std::string> PlainName(absl::string_view glob) {
  std::string name;
  for (size_t i = 0; i < glob.size(); ++i) {
    if (glob[i] == '*' || glob[i] == '?') return std::nullopt;
    if (glob[i] == '[' && EndOfSet(glob.substr(i)) != kNowhere) {
      return std::nullopt;
    }
    if (glob[i] == '\\' && i + 1 < glob.size()) ++i;
    name += glob[i];
  }
  return name;
}

// `text` with each choice of one innermost "{a,b}". Empty if it has none.
std::vector<std::string> SplitChoices(absl::string_view text) {
  size_t open = kNowhere;
  std::vector<size_t> ends;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '{') {
      open = i;
      ends.clear();
    } else if (open != kNowhere && text[i] == ',') {
      ends.push_back(i);
    } else if (text[i] == '}' && ends.empty()) {
      open = kNowhere;
    } else if (text[i] == '}') {
      ends.push_back(i);
      std::vector<std::string> choices;
      size_t start = open + 1;
      for (const size_t end : ends) {
        choices.push_back(absl::StrCat(text.substr(0, open),
                                       text.substr(start, end - start),
                                       text.substr(i + 1)));
        start = end + 1;
      }
      return choices;
    }
  }
  return {};
}

bool LiesWithin(absl::string_view path, absl::string_view folder,
                LetterCase letters) {
  if (letters == LetterCase::kExact) return IsWithin(path, folder);
  return absl::StartsWithIgnoreCase(path, folder) &&
         IsWithin(path, path.substr(0, folder.size()));
}

}  // namespace

bool NameMatches(absl::string_view glob, absl::string_view name,
                 LetterCase letters) {
  // Only the latest "*" ever needs to take more.
  std::optional<std::pair<absl::string_view, absl::string_view>> retry;
  while (!name.empty()) {
    if (absl::ConsumePrefix(&glob, "*")) {
      retry = {glob, name};
    } else if (glob.empty() || !TakeMatch(glob, name, letters)) {
      if (!retry) return false;
      TakeCharacter(retry->second);
      glob = retry->first;
      name = retry->second;
    }
  }
  return glob.find_first_not_of('*') == kNowhere;
}

absl::StatusOr<std::vector<PathPattern>> PathPattern::Parse(
    absl::string_view text, absl::string_view folder, absl::string_view home) {
  if (text.empty()) return absl::InvalidArgumentError("the path is empty");
  if (text.size() > kLongestPattern || text.find('\0') != kNowhere) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a path has at most ", kLongestPattern, " bytes, and no NUL"));
  }
  std::vector<PathPattern> patterns;
  std::vector<std::string> pending = {std::string(text)};
  while (!pending.empty()) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const std::vector<std::string> choices = SplitChoices(next);
    pending.insert(pending.end(), choices.rbegin(), choices.rend());
    if (patterns.size() + pending.size() > kMostChoices) {
      return absl::InvalidArgumentError(
          absl::StrCat("its braces give more than ", kMostChoices, " choices"));
    }
    if (!choices.empty()) continue;
    ASSIGN_OR_RETURN(PathPattern pattern, ParseChoice(next, folder, home));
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

}  // namespace bailiff
