#include "services/files/text/text_edit.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "services/files/text/excerpts.h"
#include "services/files/text/lines.h"

namespace bailiff::file_ops {
namespace {

// Goes through a file in step with its text, in which "\r\n" is one character.
class LineEndCursor {
 public:
  explicit LineEndCursor(absl::string_view file)
      : file_(file), line_end_(file.find('\n')) {}

  // The file's bytes from here up to this position of the text.
  absl::string_view TakeUntil(size_t position) {
    const size_t start = at_;
    for (; position_ < position; ++position_) {
      at_ += file_[at_] == '\r' && file_.substr(at_ + 1, 1) == "\n" ? 2 : 1;
    }
    return file_.substr(start, at_ - start);
  }

  // Of this line, or of the one before if this has no end.
  bool IsInCrlfLine() {
    while (line_end_ < at_ && !last_) {
      const size_t next = file_.find('\n', line_end_ + 1);
      last_ = next == file_.npos;
      if (!last_) line_end_ = next;
    }
    return line_end_ != file_.npos &&
           absl::EndsWith(file_.substr(0, line_end_), "\r");
  }

 private:
  const absl::string_view file_;
  size_t at_ = 0;
  size_t position_ = 0;
  size_t line_end_;
  bool last_ = false;
};

}  // namespace

absl::StatusOr<std::string> ReplaceText(absl::string_view file,
                                        absl::string_view old_text,
                                        absl::string_view new_text,
                                        uint32_t count) {
  if (!IsValidUtf8(file)) {
    return absl::FailedPreconditionError(
        "it is not valid UTF-8, so it cannot be edited as text");
  }
  std::string edited;
  if (absl::ConsumePrefix(&file, kByteOrderMark)) {
    edited = std::string(kByteOrderMark);
    // ReadFile gives the mark, so it may come back with the first line.
    if (absl::ConsumePrefix(&old_text, kByteOrderMark)) {
      absl::ConsumePrefix(&new_text, kByteOrderMark);
    }
  }
  if (old_text.empty() || count == 0 || !IsValidUtf8(old_text) ||
      !IsValidUtf8(new_text)) {
    return absl::InvalidArgumentError(
        "an edit needs old_text, valid UTF-8, and a count of at least 1");
  }
  const std::string text = WithLineFeeds(file);
  const std::string needle = WithLineFeeds(old_text);
  // Two matches that overlap leave it open which one is meant.
  const std::vector<uint32_t> starts = FindAll(text, needle, count == 1);
  if (starts.empty()) {
    return absl::AbortedError(absl::StrCat("conflict: old_text occurs 0 times",
                                           NearestText(text, needle)));
  }
  if (starts.size() != count) {
    return absl::AbortedError(absl::StrCat(
        "conflict: old_text occurs ", starts.size(), " times, and not ", count,
        ", at ", LinesAt(text, starts),
        starts.size() > count
            ? "; give more of the text around it, or set expected_count"
            : ""));
  }
  const std::string with_lf = WithLineFeeds(new_text);
  const std::string with_crlf = absl::StrReplaceAll(with_lf, {{"\n", "\r\n"}});
  LineEndCursor cursor(file);
  for (const size_t start : starts) {
    absl::StrAppend(&edited, cursor.TakeUntil(start));
    edited += cursor.IsInCrlfLine() ? with_crlf : with_lf;
    cursor.TakeUntil(start + needle.size());
    if (edited.size() > kLargestEdited) break;
  }
  absl::StrAppend(&edited, cursor.TakeUntil(text.size()));
  if (edited.size() <= kLargestEdited) return edited;
  return TooLargeToEdit();
}

}  // namespace bailiff::file_ops
