#ifndef BAILIFF_SERVICES_JOBS_SCREEN_GRID_H_
#define BAILIFF_SERVICES_JOBS_SCREEN_GRID_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/job.pb.h"
#include "runner/redact/redactor.h"

namespace bailiff::jobs {

// A larger terminal is shown as if it had this size.
inline constexpr int kMostScreenColumns = 512;
inline constexpr int kMostScreenRows = 256;
inline constexpr size_t kScrollbackBytes = 256 << 10;

// The characters on one screen, and the lines that have scrolled off it. Rows
// and columns count from 0, and a place outside the screen is ignored. Each
// change is stamped with `now`, so that a view can begin at what is new.
class Grid {
 public:
  struct Place {
    int row = 0;
    int column = 0;
  };
  struct Glyph {
    // A character and those that combine with it.
    absl::string_view text;
    bool wide = false;
    bool reverse = false;
    // It did not fit at the end of the row above.
    bool wrapped = false;
  };

  void set_now(uint64_t now) { now_ = now; }

  // Returns how many rows left at the top, so that `kept_row` stays.
  int Resize(int rows, int columns, int kept_row);
  void Put(Place place, const Glyph& glyph);
  void Erase(int row, int first_column, int end_column);
  // A negative count is down, or to the right.
  void ScrollUp(int first_row, int end_row, int count);
  void ScrollLeft(Place from, int count);

  // From the first line that changed after `since`. It is the whole screen if
  // that is asked for, or if a program has gone back up to draw on it.
  v1::TerminalView View(uint64_t since, bool whole, Place cursor,
                        const Redactor& redactor) const;

 private:
  struct Cell {
    bool operator==(const Cell&) const = default;

    // Padded with zeros, and all zeros if it is blank.
    char text[14] = {};
    bool wide = false;
    bool reverse = false;
  };
  struct Row {
    // It ends where the rest is blank.
    std::vector<Cell> cells;
    uint64_t changed = 0;
    bool wraps = false;
  };
  struct Line {
    std::string text;
    uint64_t changed = 0;
    bool wraps = false;
    // It reaches the right edge.
    bool full = false;
  };

  static std::string TextOf(const Row& row, size_t first, size_t end);
  static std::string Join(const std::vector<Line>& lines, bool as_rows,
                          const Redactor& redactor);
  Row* RowAt(int row);
  Line LineOf(const Row& row, int least_columns = 0) const;
  void Retire(const Row& row);
  void AddHighlights(const Row& row, v1::TerminalView& view) const;

  std::vector<Row> rows_;
  int columns_ = 0;
  std::deque<Line> scrollback_;
  size_t scrollback_bytes_ = 0;
  uint64_t now_ = 0;
  // The latest change to a line that has been forgotten.
  uint64_t forgotten_ = 0;
  uint64_t redrawn_ = 0;
  int last_written_row_ = 0;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_SCREEN_GRID_H_
