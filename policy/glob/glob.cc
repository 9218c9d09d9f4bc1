#include "policy/glob/glob.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace bailiff {
namespace {

constexpr size_t kLongestForeignGlob = 256;
constexpr size_t kNowhere = absl::string_view::npos;

// Matches bytes, characters or parts. Each function takes from the front: a
// star if there is one, an item from both if they agree, and any one item.
template <typename Items>
bool MatchItems(Items glob, Items name, auto take_star, auto take_match,
                auto take_any) {
  // Only the latest star ever needs to take more, which bounds the time.
  std::optional<std::pair<Items, Items>> retry;
  while (!name.empty()) {
    if (take_star(glob)) {
      if (glob.empty()) return true;
      retry = {glob, name};
    } else if (glob.empty() || !take_match(glob, name)) {
      if (!retry) return false;
      take_any(retry->second);
      std::tie(glob, name) = *retry;
    }
  }
  while (take_star(glob)) {
  }
  return glob.empty();
}

bool TakeStar(absl::string_view& glob) {
  return absl::ConsumePrefix(&glob, "*");
}

char TakeByte(absl::string_view& text) {
  return std::exchange(text, text.substr(1)).front();
}

bool BytesMatch(absl::string_view glob, absl::string_view name, bool marks) {
  const auto take_match = [&](auto& globs, auto& names) {
    const char wanted = TakeByte(globs);
    return TakeByte(names) == wanted || (marks && wanted == '?');
  };
  return MatchItems(glob, name, TakeStar, take_match, TakeByte);
}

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

// Nothing if there is no such class.
std::optional<bool> ClassHolds(absl::string_view name, unsigned char byte) {
  static constexpr std::pair<absl::string_view, bool (*)(unsigned char)>
      kClasses[] = {
          {"alnum", absl::ascii_isalnum}, {"alpha", absl::ascii_isalpha},
          {"blank", absl::ascii_isblank}, {"cntrl", absl::ascii_iscntrl},
          {"digit", absl::ascii_isdigit}, {"graph", absl::ascii_isgraph},
          {"lower", absl::ascii_islower}, {"print", absl::ascii_isprint},
          {"punct", absl::ascii_ispunct}, {"space", absl::ascii_isspace},
          {"upper", absl::ascii_isupper}, {"xdigit", absl::ascii_isxdigit}};
  for (const auto& [known, holds] : kClasses) {
    if (known == name) return holds(byte);
  }
  return std::nullopt;
}

// Takes a set of git's, from just after its "[". `other` is the byte in the
// other letter case, if that counts.
bool TakeGitSet(absl::string_view& glob, uint8_t byte, uint8_t other) {
  const bool negated =
      absl::ConsumePrefix(&glob, "!") || absl::ConsumePrefix(&glob, "^");
  const auto take_member = [&]() -> uint8_t {
    if (glob.size() > 1) absl::ConsumePrefix(&glob, "\\");
    return TakeByte(glob);
  };
  bool held = false;
  for (bool first = true; !glob.empty(); first = false) {
    if (!first && absl::ConsumePrefix(&glob, "]")) return held != negated;
    if (const size_t end = absl::StartsWith(glob, "[:") ? glob.find(']') : 0;
        end > 2 && end != kNowhere && glob[end - 1] == ':') {
      const absl::string_view name = glob.substr(2, end - 3);
      const std::optional<bool> holds = ClassHolds(name, byte);
      if (!holds) return false;
      held = held || *holds || ClassHolds(name, other) == true;
      glob.remove_prefix(end + 1);
      continue;
    }
    const uint8_t low = take_member();
    uint8_t high = low;
    if (glob.size() > 1 && glob[0] == '-' && glob[1] != ']') {
      glob.remove_prefix(1);
      high = std::max(low, take_member());
    }
    held = held || (low <= byte && byte <= high) ||
           (low <= other && other <= high);
  }
  return false;
}

// Takes one byte from both, if they agree. `glob` starts with no "*".
bool TakeGitMatch(absl::string_view& glob, absl::string_view& path,
                  LetterCase letters) {
  const char byte = TakeByte(path);
  const bool folds = letters == LetterCase::kAny && absl::ascii_isalpha(byte);
  const char other = folds ? static_cast<char>(byte ^ ('a' ^ 'A')) : byte;
  char wanted = TakeByte(glob);
  if (wanted == '?') return byte != '/';
  if (wanted == '[') return byte != '/' && TakeGitSet(glob, byte, other);
  if (wanted == '\\') {
    if (glob.empty()) return false;
    wanted = TakeByte(glob);
  }
  return wanted == byte || wanted == other;
}

// Takes the first part of both, with its slash, if they agree.
bool TakeGitPart(absl::string_view& glob, absl::string_view& path,
                 LetterCase letters) {
  const size_t slash = path.find('/');
  absl::string_view name = path.substr(0, slash);
  // Where the glob's part ends is only known by reading its sets.
  std::optional<std::pair<absl::string_view, absl::string_view>> retry;
  while (true) {
    if (TakeStar(glob)) {
      retry = {glob, name};
    } else if (name.empty()) {
      break;
    } else if (glob.empty() || !TakeGitMatch(glob, name, letters)) {
      if (!retry) return false;
      TakeByte(retry->second);
      std::tie(glob, name) = *retry;
    }
  }
  if (slash == kNowhere) {
    path = "";
    return glob.empty();
  }
  path.remove_prefix(slash + 1);
  return absl::ConsumePrefix(&glob, "/") || absl::ConsumePrefix(&glob, "\\/");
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

}  // namespace

bool StarMatches(absl::string_view glob, absl::string_view name) {
  return BytesMatch(glob, name, /*marks=*/false);
}

bool GlobMatches(absl::string_view glob, absl::string_view name) {
  return BytesMatch(glob, name, /*marks=*/true);
}

bool IsGlob(absl::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c == '*' || c == '?'; });
}

bool NameMatches(absl::string_view glob, absl::string_view name,
                 LetterCase letters) {
  const auto take_match = [&](auto& globs, auto& names) {
    return TakeMatch(globs, names, letters);
  };
  return MatchItems(glob, name, TakeStar, take_match, TakeCharacter);
}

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

bool MatchesParts(absl::string_view glob, absl::string_view name,
                  char separator) {
  using Parts = std::span<const absl::string_view>;
  const auto take = [](Parts& parts) {
    return std::exchange(parts, parts.subspan(1)).front();
  };
  const auto take_star = [&](Parts& globs) {
    const bool star = !globs.empty() && globs[0] == "**";
    if (star) take(globs);
    return star;
  };
  const auto take_match = [&](Parts& globs, Parts& names) {
    return NameMatches(take(globs), take(names));
  };
  const std::vector<absl::string_view> of_glob =
      absl::StrSplit(glob, separator);
  const std::vector<absl::string_view> of_name =
      absl::StrSplit(name, separator);
  return MatchItems<Parts>(of_glob, of_name, take_star, take_match, take);
}

bool GitGlobMatches(absl::string_view glob, absl::string_view path,
                    LetterCase letters) {
  const auto take_star = [](absl::string_view& globs) {
    const size_t stars = std::min(globs.find_first_not_of('*'), globs.size());
    if (stars < 2 || (stars < globs.size() && globs[stars] != '/')) {
      return false;
    }
    globs.remove_prefix(std::min(stars + 1, globs.size()));
    return true;
  };
  const auto take_match = [&](auto& globs, auto& paths) {
    return TakeGitPart(globs, paths, letters);
  };
  const auto take_any = [](absl::string_view& paths) {
    paths.remove_prefix(std::min(paths.find('/'), paths.size() - 1) + 1);
  };
  return MatchItems(glob, path, take_star, take_match, take_any);
}

std::optional<std::vector<std::string>> ChoicesOf(absl::string_view glob) {
  std::vector<std::string> done;
  std::vector<std::string> pending = {std::string(glob)};
  while (!pending.empty()) {
    std::string next = std::move(pending.back());
    pending.pop_back();
    const std::vector<std::string> choices = SplitChoices(next);
    pending.insert(pending.end(), choices.rbegin(), choices.rend());
    if (choices.empty()) done.push_back(std::move(next));
    if (done.size() + pending.size() > kMostChoices) return std::nullopt;
  }
  return done;
}

std::optional<std::vector<std::string>> ChoicesOfForeign(
    absl::string_view glob) {
  if (glob.size() > kLongestForeignGlob ||
      glob.find_first_of("(|\\") != kNowhere || absl::StrContains(glob, "[:")) {
    return std::nullopt;
  }
  std::optional<std::vector<std::string>> choices = ChoicesOf(glob);
  const auto has_brace = [](const std::string& choice) {
    return absl::StrContains(choice, '}');
  };
  if (choices && std::ranges::any_of(*choices, has_brace)) return std::nullopt;
  return choices;
}

}  // namespace bailiff
