#include "services/files/text/excerpts.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "services/diff/unified_diff.h"
#include "services/files/text/lines.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kLongestShownLine = 240;
constexpr size_t kMostNearestLines = 12;
constexpr size_t kMostNamedLines = 8;
constexpr size_t kLongestDiff = 3 << 10;
// These two bound the time that an excerpt takes.
constexpr size_t kLargestCompared = 4 << 20;
constexpr size_t kMostSoughtBytes = 16 << 10;

// A long line is cut to the part around `at`.
std::string PartOfLine(absl::string_view line, size_t at) {
  if (line.size() <= kLongestShownLine) return ToValidUtf8(line);
  size_t start = at < kLongestShownLine * 3 / 4
                     ? 0
                     : std::min(at, line.size()) - kLongestShownLine / 3;
  while (start > 0 && (line[start] & 0xC0) == 0x80) --start;
  absl::string_view part = line.substr(start, kLongestShownLine);
  const bool more = start + part.size() < line.size();
  part.remove_suffix(UnfinishedUtf8Suffix(part));
  return absl::StrCat(start > 0 ? "..." : "", ToValidUtf8(part),
                      more ? "..." : "");
}

size_t CommonStart(absl::string_view a, absl::string_view b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

// Each three bytes in a row, with white space and letter case left aside.
template <typename Visit>
void VisitTriples(absl::string_view line, Visit visit) {
  uint32_t triple = 0;
  for (const char byte : line) {
    if (absl::ascii_isspace(byte)) continue;
    triple = (triple << 8 | static_cast<uint8_t>(absl::ascii_tolower(byte))) &
             0xFFFFFF;
    if (triple > 0xFFFF) visit(triple);
  }
}

// The line of `lines` at which `wanted` fits best, or -1. Each triple of a
// wanted line votes for the starts that would put it where the text has it.
int64_t BestStart(const std::vector<absl::string_view>& lines,
                  const std::vector<absl::string_view>& wanted) {
  struct Voter {
    size_t wanted_line = 0;
    size_t last_seen = SIZE_MAX;
  };
  absl::flat_hash_map<uint32_t, Voter> voters;
  for (size_t i = 0; i < wanted.size(); ++i) {
    VisitTriples(wanted[i], [&](uint32_t triple) {
      voters.try_emplace(triple, Voter{i});
    });
  }
  std::vector<uint32_t> votes(lines.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    VisitTriples(lines[i], [&](uint32_t triple) {
      const auto voter = voters.find(triple);
      if (voter == voters.end() || voter->second.last_seen == i) return;
      voter->second.last_seen = i;
      ++votes[i - std::min(i, voter->second.wanted_line)];
    });
  }
  const auto best = std::ranges::max_element(votes);
  return size_t{*best} * 4 > voters.size() ? best - votes.begin() : -1;
}

// Where in a long line the text is, to judge by its start or else its end.
size_t PlaceIn(absl::string_view line, absl::string_view wanted) {
  constexpr size_t kSample = 16;
  wanted = absl::StripAsciiWhitespace(wanted);
  if (const size_t at = line.find(wanted.substr(0, kSample)); at != line.npos) {
    return at + CommonStart(line.substr(at), wanted);
  }
  const size_t at = line.find(
      wanted.substr(wanted.size() - std::min(wanted.size(), kSample)));
  return at == line.npos ? 0 : at;
}

std::string WithoutSpace(absl::string_view line) {
  return absl::StrReplaceAll(line, {{" ", ""}, {"\t", ""}});
}

// Where a line of a diff first differs from its counterpart.
size_t ChangeIn(const std::vector<absl::string_view>& lines, size_t i) {
  const char sign = lines[i][0];
  if (sign != '-' && sign != '+') return 0;
  const auto in_change = [&](size_t at) {
    return at < lines.size() && lines[at][0] != ' ' && lines[at][0] != '@';
  };
  size_t start = i;
  while (in_change(start - 1)) --start;
  // The counterpart has the same rank among the lines with the other sign.
  size_t rank = 0;
  for (size_t at = start; at < i; ++at) rank += lines[at][0] == sign;
  for (size_t at = start; in_change(at); ++at) {
    if (lines[at][0] == (sign == '-' ? '+' : '-') && rank-- == 0) {
      return CommonStart(lines[i].substr(1), lines[at].substr(1));
    }
  }
  return 0;
}

}  // namespace

std::string NearestText(absl::string_view text, absl::string_view wanted) {
  if (text.size() > kLargestCompared) return "";
  const std::vector<absl::string_view> lines =
      absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
  const std::vector<absl::string_view> sought = absl::StrSplit(
      absl::StripSuffix(wanted.substr(0, kMostSoughtBytes), "\n"), '\n');
  const int64_t best = BestStart(lines, sought);
  if (best < 0) return ", and nothing in the file is like it";
  const size_t start = best;
  const size_t count = std::min(sought.size(), lines.size() - start);
  // The text may start and end inside a line.
  const auto fits = [&](size_t i) {
    const absl::string_view line = lines[start + i];
    return line == sought[i] || (i == 0 && absl::EndsWith(line, sought[i]));
  };
  size_t differs = 0;
  while (differs + 1 < count && fits(differs)) ++differs;
  const absl::string_view found = lines[start + differs];
  std::string shown =
      absl::StrCat(". The nearest text differs at line ", start + differs + 1,
                   found != sought[differs] &&
                           WithoutSpace(found) == WithoutSpace(sought[differs])
                       ? ", in white space:"
                       : ":");
  const size_t first = differs - std::min(differs, kMostNearestLines / 3);
  // One more, in case the file has a line that the text lacks.
  const size_t end =
      std::min({count + 1, first + kMostNearestLines, lines.size() - start});
  for (size_t i = first; i < end; ++i) {
    const absl::string_view line = lines[start + i];
    absl::StrAppend(&shown, "\n", start + i + 1, "\t",
                    PartOfLine(line, i < count ? PlaceIn(line, sought[i]) : 0));
  }
  return shown;
}

std::string LinesAt(absl::string_view text, std::span<const uint32_t> places) {
  std::string named;
  size_t line = 1;
  size_t counted = 0;
  size_t count = 0;
  for (const size_t place : places) {
    const size_t passed =
        std::ranges::count(text.substr(counted, place - counted), '\n');
    counted = place;
    line += passed;
    if (count > 0 && passed == 0) continue;
    if (++count > kMostNamedLines) {
      named += " and more";
      break;
    }
    absl::StrAppend(&named, count > 1 ? ", " : "", line);
  }
  return absl::StrCat(count > 1 ? "lines " : "line ", named);
}

std::string ShortDiff(absl::string_view before, absl::string_view after) {
  if (before == after) return "";
  if (std::max(before.size(), after.size()) > kLargestCompared) {
    return "[no diff: the file is over 4 MiB]\n";
  }
  const auto plain = [](absl::string_view text) {
    return WithLineFeeds(absl::StripPrefix(text, kByteOrderMark));
  };
  const std::string hunks = diff::UnifiedDiff(plain(before), plain(after));
  if (hunks.empty()) return "[only line ends or a byte order mark differ]\n";
  const std::vector<absl::string_view> lines =
      absl::StrSplit(hunks, '\n', absl::SkipEmpty());
  std::string shown;
  size_t i = 0;
  for (; i < lines.size() && shown.size() < kLongestDiff; ++i) {
    const size_t at =
        lines[i].size() > kLongestShownLine ? ChangeIn(lines, i) : 0;
    absl::StrAppend(&shown, lines[i].substr(0, 1),
                    PartOfLine(lines[i].substr(1), at), "\n");
  }
  if (i == lines.size()) return shown;
  return absl::StrCat(shown, "[", lines.size() - i, " more lines of diff]\n");
}

}  // namespace bailiff::file_ops
