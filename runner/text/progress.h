#ifndef BAILIFF_RUNNER_TEXT_PROGRESS_H_
#define BAILIFF_RUNNER_TEXT_PROGRESS_H_

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "runner/text/plain_text.h"

namespace bailiff {

// The latest line of a command's output that is not blank, finished or not, as
// plain text. Not safe to share between threads.
class LatestLine {
 public:
  // A longer line is cut to this.
  static constexpr size_t kMaxBytes = 512;

  void Add(absl::string_view bytes, bool from_stderr);
  const std::string& line() const { return latest_; }

 private:
  struct Source {
    EscapeStripper stripper;
    std::string open_line;
  };

  void Extend(std::string& open_line, absl::string_view text);

  std::array<Source, 2> sources_;
  std::string latest_;
};

// Says when a changed line is reported: at once, but at most four times a
// second. It has no timer: the caller's loop wakes at `due()`.
//
//   pacer.Offer(latest.line());
//   if (auto line = pacer.Take(now)) Report(*line);
class ProgressPacer {
 public:
  static constexpr absl::Duration kInterval = absl::Milliseconds(250);

  void Offer(const std::string& line) { offered_ = line; }

  // The infinite future while there is nothing new to report.
  absl::Time due() const {
    return offered_ == reported_ ? absl::InfiniteFuture() : next_;
  }

  std::optional<std::string> Take(absl::Time now);

 private:
  std::string offered_;
  std::string reported_;
  absl::Time next_ = absl::InfinitePast();
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_TEXT_PROGRESS_H_
