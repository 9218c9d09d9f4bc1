#include "services/jobs/screen/grid.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/utf8.h"
#include "runner/text/plain_text.h"

namespace bailiff::jobs {
namespace {

constexpr int kMostHighlights = 8;

}  // namespace

Grid::Row* Grid::RowAt(int row) {
  return row >= 0 && row < std::ssize(rows_) ? &rows_[row] : nullptr;
}

int Grid::Resize(int rows, int columns, int kept_row) {
  const int excess = std::max(kept_row + 1 - rows, 0);
  ScrollUp(0, rows_.size(), excess);
  rows_.resize(rows);
  columns_ = columns;
  for (Row& row : rows_) {
    if (std::ssize(row.cells) > columns) row.cells.resize(columns);
  }
  return excess;
}

void Grid::Put(Place place, const Glyph& glyph) {
  Row* const row = RowAt(place.row);
  if (row == nullptr || place.column < 0 || place.column >= columns_) return;
  if (std::exchange(last_written_row_, place.row) > place.row) redrawn_ = now_;
  if (glyph.wrapped && place.row > 0) rows_[place.row - 1].wraps = true;
  Cell cell{.wide = glyph.wide, .reverse = glyph.reverse};
  const absl::string_view text = glyph.text.substr(0, sizeof cell.text);
  text.copy(cell.text, text.size() - UnfinishedUtf8Suffix(text));
  const size_t end = place.column + (glyph.wide ? 2 : 1);
  if (row->cells.size() < end) row->cells.resize(end);
  if (glyph.wide) row->cells[end - 1] = {};
  if (std::exchange(row->cells[place.column], cell) != cell)
    row->changed = now_;
}

void Grid::Erase(int row, int first_column, int end_column) {
  Row* const erased = RowAt(row);
  if (erased == nullptr) return;
  std::vector<Cell>& cells = erased->cells;
  if (first_column < 0 || first_column >= std::ssize(cells)) return;
  erased->changed = now_;
  if (end_column >= std::ssize(cells)) {
    cells.resize(first_column);
    erased->wraps = false;
  } else if (end_column > first_column) {
    std::fill(cells.begin() + first_column, cells.begin() + end_column, Cell());
  }
}

void Grid::ScrollUp(int first_row, int end_row, int count) {
  if (first_row < 0 || end_row > std::ssize(rows_) || first_row >= end_row) {
    return;
  }
  count = std::clamp(count, first_row - end_row, end_row - first_row);
  const auto first = rows_.begin() + first_row;
  const auto end = rows_.begin() + end_row;
  const auto leaving = count >= 0 ? first : end + count;
  const bool retires = first_row == 0 && count >= 0;
  for (auto row = leaving; row != leaving + std::abs(count); ++row) {
    if (retires) Retire(*row);
    *row = {};
  }
  std::rotate(first, count >= 0 ? first + count : leaving, end);
  if (retires) {
    last_written_row_ = std::max(last_written_row_ - count, 0);
  } else {
    redrawn_ = now_;
  }
}

void Grid::ScrollLeft(Place from, int count) {
  Row* const row = RowAt(from.row);
  if (row == nullptr || from.column < 0 ||
      from.column >= std::ssize(row->cells)) {
    return;
  }
  std::vector<Cell>& cells = row->cells;
  const auto first = cells.begin() + from.column;
  if (count > 0) {
    cells.erase(first, first + std::min<ptrdiff_t>(count, cells.end() - first));
  } else {
    cells.insert(first, std::min(-count, columns_), Cell());
    if (std::ssize(cells) > columns_) cells.resize(columns_);
  }
  row->changed = now_;
}

void Grid::Retire(const Row& row) {
  const auto weight = [](const Line& line) {
    return line.text.size() + sizeof line;
  };
  scrollback_bytes_ += weight(scrollback_.emplace_back(LineOf(row)));
  // Whole lines go, since the rest of a secret would not be known for one.
  for (bool in_line = false; !scrollback_.empty() &&
                             (in_line || scrollback_bytes_ > kScrollbackBytes);
       scrollback_.pop_front()) {
    const Line& oldest = scrollback_.front();
    in_line = oldest.full;
    forgotten_ = std::max(forgotten_, oldest.changed);
    scrollback_bytes_ -= weight(oldest);
  }
}

std::string Grid::TextOf(const Row& row, size_t first, size_t end) {
  std::string text;
  for (size_t i = first; i < end; ++i) {
    const Cell cell = i < row.cells.size() ? row.cells[i] : Cell();
    if (cell.text[0] != '\0') {
      text.append(cell.text, strnlen(cell.text, sizeof cell.text));
    } else if (i == 0 || i > row.cells.size() || !row.cells[i - 1].wide) {
      text += ' ';
    }
  }
  return text;
}

Grid::Line Grid::LineOf(const Row& row, int least_columns) const {
  size_t end = row.cells.size();
  const auto is_blank = [](const Cell& cell) {
    return cell.text[0] == '\0' ||
           (cell.text[0] == ' ' && cell.text[1] == '\0');
  };
  while (!row.wraps && end > 0 && is_blank(row.cells[end - 1])) --end;
  return {.text = TextOf(row, 0, std::max<size_t>(end, least_columns)),
          .changed = row.changed,
          .wraps = row.wraps,
          .full = row.wraps || std::cmp_greater_equal(end, columns_)};
}

// A program may break a line itself, so rows that reach the edge are searched
// for secrets as one.
std::string Grid::Join(const std::vector<Line>& lines, bool as_rows,
                       const Redactor& redactor) {
  std::string text;
  std::string joined;
  std::string apart;
  for (const Line& line : lines) {
    joined += line.text;
    apart += line.text;
    if (as_rows || !line.wraps) apart += '\n';
    if (line.full && &line != &lines.back()) continue;
    text += redactor.FindsSecretIn(joined) ? joined + "\n" : apart;
    joined.clear();
    apart.clear();
  }
  if (text.ends_with('\n')) text.pop_back();
  return PlainText("", redactor.Mask(text), true);
}

void Grid::AddHighlights(const Row& row, v1::TerminalView& view) const {
  const std::vector<Cell>& cells = row.cells;
  for (size_t first = 0, end = 0; first < cells.size(); first = end + 1) {
    for (end = first; end < cells.size() && cells[end].reverse;) {
      end += cells[end].wide ? 2 : 1;
    }
    const std::string text(absl::StripAsciiWhitespace(TextOf(row, first, end)));
    // What masking has taken out of the text must not show here.
    if (!text.empty() && view.highlighted_size() < kMostHighlights &&
        absl::StrContains(view.text(), text)) {
      view.add_highlighted(text);
    }
  }
}

v1::TerminalView Grid::View(uint64_t since, bool whole, Place cursor,
                            const Redactor& redactor) const {
  const auto is_new = [&](const Line& line) { return line.changed > since; };
  auto oldest =
      whole ? scrollback_.end() : std::ranges::find_if(scrollback_, is_new);
  while (oldest != scrollback_.begin() && std::prev(oldest)->full) --oldest;
  std::vector<Line> lines(oldest, scrollback_.end());
  const size_t top = lines.size();
  size_t end = top;
  for (int row = 0; row < std::ssize(rows_); ++row) {
    // A prompt keeps the space after it.
    lines.push_back(LineOf(rows_[row], row == cursor.row ? cursor.column : 0));
    if (!lines.back().text.empty() || row == cursor.row) end = lines.size();
  }
  lines.resize(end);
  size_t first = std::ranges::find_if(lines, is_new) - lines.begin();
  if (whole) {
    first = top;
  } else if (redrawn_ > since) {
    first = std::min(first, top);
  }
  v1::TerminalView view;
  view.set_screen(first == top && (whole || redrawn_ > since));
  view.set_cut(!whole && forgotten_ > since);
  while (first > 0 && first < end && lines[first - 1].full) --first;
  lines.erase(lines.begin(), lines.begin() + first);
  view.set_text(Join(lines, view.screen(), redactor));
  for (size_t i = std::max(first, top); i < end; ++i) {
    AddHighlights(rows_[i - top], view);
  }
  return view;
}

}  // namespace bailiff::jobs
