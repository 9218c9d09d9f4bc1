#include "services/files/search/matcher.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "re2/filtered_re2.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kLongestPattern = 16 << 10;
constexpr size_t kShortestNeedle = 2;
constexpr size_t kMostNeedles = 8;
constexpr size_t kNowhere = absl::string_view::npos;
constexpr absl::string_view kForInvalidByte = "\uFFFD";

std::string LongestAsciiRun(absl::string_view text) {
  absl::string_view longest;
  for (size_t end = 0, start = 0; end <= text.size(); ++end) {
    if (end < text.size() && absl::ascii_isascii(text[end])) continue;
    if (end - start > longest.size()) longest = text.substr(start, end - start);
    start = end + 1;
  }
  return std::string(longest);
}

// Strings in lower case of which each match holds at least one.
std::vector<std::string> RequiredStrings(const RE2& regex) {
  constexpr size_t kMostAtoms = 256;
  re2::FilteredRE2 filter(kShortestNeedle);
  std::vector<std::string> atoms;
  int id = 0;
  if (filter.Add(regex.pattern(), regex.options(), &id) != RE2::NoError)
    return {};
  filter.Compile(&atoms);
  if (atoms.size() > kMostAtoms) return {};

  // Shortest first, it gives up each atom that the ones given up before do not
  // make enough for a match.
  std::multimap<size_t, int> by_size;
  for (size_t i = 0; i < atoms.size(); ++i) by_size.emplace(atoms[i].size(), i);
  std::vector<int> given_up;
  const auto can_match = [&] {
    std::vector<int> passed;
    filter.AllPotentials(given_up, &passed);
    return !passed.empty();
  };
  if (atoms.empty() || can_match()) return {};
  std::vector<std::string> required;
  for (const auto& [size, atom] : by_size) {
    given_up.push_back(atom);
    if (!can_match()) continue;
    given_up.pop_back();
    required.push_back(LongestAsciiRun(atoms[atom]));
    if (required.back().size() < kShortestNeedle) return {};
  }
  return required;
}

// RE2 spells "name\d" out as ten strings, and their common start serves as
// well.
std::vector<std::string> Fewest(std::vector<std::string> strings) {
  constexpr size_t kLongEnough = 4;
  if (strings.empty()) return strings;
  std::string start = strings.front();
  for (const std::string& one : strings) {
    start.erase(std::ranges::mismatch(start, one).in1, start.end());
  }
  if (start.size() >= kLongEnough) return {start};
  if (strings.size() > kMostNeedles) strings.clear();
  return strings;
}

// The Kelvin sign and the long s.
bool HasUnicodeTwin(absl::string_view text) {
  return absl::StrContains(text, "\u212A") || absl::StrContains(text, "\u017F");
}

// Where in `line` the place `at` of `ToValidUtf8(line)` is.
size_t BeforeReplacements(absl::string_view line, size_t at) {
  for (size_t passed = 0;; ++passed) {
    const size_t good = ValidUtf8Prefix(line.substr(passed));
    if (at <= good) return passed + at;
    passed += good;
    if (at < good + kForInvalidByte.size()) return passed;
    at -= good + kForInvalidByte.size();
  }
}

}  // namespace

absl::StatusOr<Matcher> Matcher::Create(const v1::StartSearchRequest& request) {
  const std::string& pattern = request.pattern();
  if ((pattern.empty() && !request.names()) ||
      pattern.size() > kLongestPattern || absl::StrContains(pattern, '\n') ||
      !IsValidUtf8(pattern)) {
    return absl::InvalidArgumentError(
        "a pattern is one line of UTF-8, from 1 byte to 16 KiB");
  }
  RE2::Options options;
  options.set_log_errors(false);
  options.set_case_sensitive(!request.ignore_case());
  options.set_never_nl(!request.names());
  const std::string source =
      request.regex() ? pattern : RE2::QuoteMeta(pattern);
  Matcher matcher;
  matcher.regex_ = std::make_unique<RE2>(source, options);
  if (matcher.regex_->ok() && !request.names()) {
    matcher.regex_ = std::make_unique<RE2>("(?m)" + source, options);
  }
  if (!matcher.regex_->ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the pattern is not valid RE2: ",
                     ToValidUtf8(matcher.regex_->error())));
  }
  matcher.line_by_line_ =
      request.regex() && RE2::PartialMatch(pattern, R"(\\[AzC]|\(\?\w*-)");
  if (!request.regex() && !request.ignore_case() && !pattern.empty() &&
      !absl::StrContains(pattern, kForInvalidByte)) {
    matcher.needles_.emplace_back(pattern, false);
    matcher.needle_decides_ = pattern.size() <= Needle::kLongest;
    return matcher;
  }
  for (const std::string& text : Fewest(RequiredStrings(*matcher.regex_))) {
    matcher.needles_.emplace_back(text, true);
    matcher.has_unicode_twins_ |= text.find_first_of("ks") != text.npos;
  }
  return matcher;
}

std::optional<size_t> Matcher::FindInLine(absl::string_view line) const {
  if (needle_decides_) {
    const size_t at = needles_.front().Find(line, 0);
    return at == kNowhere ? std::nullopt : std::optional(at);
  }
  // RE2 matches no invalid byte, not even by ".".
  const std::string replaced = IsValidUtf8(line) ? "" : ToValidUtf8(line);
  const absl::string_view valid = replaced.empty() ? line : replaced;
  re2::StringPiece match;
  if (!regex_->Match({valid.data(), valid.size()}, 0, valid.size(),
                     RE2::UNANCHORED, &match, 1)) {
    return std::nullopt;
  }
  const size_t at = match.data() - valid.data();
  return replaced.empty() ? at : BeforeReplacements(line, at);
}

bool Matcher::FindInLines(absl::string_view text, Found found) const {
  const bool by_needles =
      !needles_.empty() && !(has_unicode_twins_ && HasUnicodeTwin(text));
  // RE2's "$" does not match before "\r\n".
  const bool by_regex = !by_needles && !line_by_line_ &&
                        !absl::StrContains(text, '\r') && IsValidUtf8(text);
  std::array<size_t, kMostNeedles> next{};
  // A place in the first line from here on that may match.
  const auto candidate = [&](size_t from) {
    if (by_needles) {
      size_t first = kNowhere;
      for (size_t i = 0; i < needles_.size(); ++i) {
        if (next[i] <= from) next[i] = needles_[i].Find(text, from);
        first = std::min(first, next[i]);
      }
      return first;
    }
    if (!by_regex) return from;
    re2::StringPiece match;
    return regex_->Match({text.data(), text.size()}, from, text.size(),
                         RE2::UNANCHORED, &match, 1)
               ? static_cast<size_t>(match.data() - text.data())
               : kNowhere;
  };
  for (size_t from = 0; from < text.size();) {
    const size_t at = candidate(from);
    if (at == kNowhere) break;
    const size_t start = text.substr(0, at).rfind('\n') + 1;
    if (start == text.size()) break;
    const size_t end = std::min(text.find('\n', at), text.size());
    const absl::string_view line =
        absl::StripSuffix(text.substr(start, end - start), "\r");
    const std::optional<size_t> column = FindInLine(line);
    if (column && !found(line, *column)) return false;
    from = end + 1;
  }
  return true;
}

}  // namespace bailiff::file_ops
