#include "services/diff/unified_diff.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace bailiff::diff {
namespace {

using Lines = std::span<const absl::string_view>;

constexpr int kMostEdits = 1000;
constexpr size_t kContextLines = 3;

// Each with its line feed.
std::vector<absl::string_view> LinesOf(absl::string_view text) {
  std::vector<absl::string_view> lines;
  while (!text.empty()) {
    lines.push_back(
        text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// Myers's greedy search. A script has ' ', '-' or '+' for each line.
std::string ShortestScript(Lines from, Lines to) {
  const int width = static_cast<int>(from.size());
  const int height = static_cast<int>(to.size());
  // reach[d][i]: how far into `from` a script gets with i removals among d
  // edits.
  std::vector<std::vector<int>> reach;
  const auto adds = [&](int d, int i) {
    return i == 0 || (i < d && reach[d - 1][i - 1] < reach[d - 1][i]);
  };
  const auto after_edit = [&](int d, int i) {
    if (d == 0) return 0;
    return adds(d, i) ? reach[d - 1][i] : reach[d - 1][i - 1] + 1;
  };
  const auto trace_back = [&](int d, int i) {
    std::string script;
    for (; d > 0; --d) {
      script.append(reach[d][i] - after_edit(d, i), ' ');
      script += adds(d, i) ? '+' : '-';
      if (!adds(d, i)) --i;
    }
    script.append(reach[0][0], ' ');
    return std::string(script.rbegin(), script.rend());
  };
  for (int d = 0; d <= kMostEdits && width > 0 && height > 0; ++d) {
    reach.emplace_back(d + 1);
    for (int i = 0; i <= d; ++i) {
      int x = after_edit(d, i);
      int y = x - (2 * i - d);
      for (; x < width && y < height && from[x] == to[y]; ++y) ++x;
      reach[d][i] = x;
      if (x == width && y == height) return trace_back(d, i);
    }
  }
  return std::string(width, '-') + std::string(height, '+');
}

std::string ScriptFor(Lines from, Lines to) {
  const size_t head = std::ranges::mismatch(from, to).in1 - from.begin();
  from = from.subspan(head);
  to = to.subspan(head);
  size_t tail = 0;
  for (; !from.empty() && !to.empty() && from.back() == to.back(); ++tail) {
    from = from.first(from.size() - 1);
    to = to.first(to.size() - 1);
  }
  return std::string(head, ' ') + ShortestScript(from, to) +
         std::string(tail, ' ');
}

// Past the context after the last edit that shares a hunk with this one.
size_t EndOfHunk(const std::string& script, size_t edit) {
  while (true) {
    const size_t gap = std::min(script.find(' ', edit), script.size());
    edit = script.find_first_not_of(' ', gap);
    if (edit == std::string::npos || edit - gap > 2 * kContextLines) {
      return std::min(gap + kContextLines, script.size());
    }
  }
}

std::string RangeOfLines(size_t begin, size_t end) {
  return absl::StrCat(begin == end ? begin : begin + 1, ",", end - begin);
}

}  // namespace

std::string UnifiedDiff(absl::string_view before, absl::string_view after) {
  const std::vector<absl::string_view> from = LinesOf(before);
  const std::vector<absl::string_view> to = LinesOf(after);
  const std::string script = ScriptFor(from, to);
  std::string diff;
  size_t x = 0;
  size_t y = 0;
  size_t at = 0;
  for (size_t edit = script.find_first_not_of(' '); edit != std::string::npos;
       edit = script.find_first_not_of(' ', at)) {
    const size_t skipped = edit - at - std::min(edit - at, kContextLines);
    at += skipped;
    const size_t first_x = x += skipped;
    const size_t first_y = y += skipped;
    std::string hunk;
    for (const size_t end = EndOfHunk(script, edit); at < end; ++at) {
      const absl::string_view line = script[at] == '+' ? to[y] : from[x];
      absl::StrAppend(
          &hunk, script.substr(at, 1), line,
          absl::EndsWith(line, "\n") ? "" : "\n\\ No newline at end of file\n");
      if (script[at] != '+') ++x;
      if (script[at] != '-') ++y;
    }
    absl::StrAppend(&diff, "@@ -", RangeOfLines(first_x, x), " +",
                    RangeOfLines(first_y, y), " @@\n", hunk);
  }
  return diff;
}

}  // namespace bailiff::diff
