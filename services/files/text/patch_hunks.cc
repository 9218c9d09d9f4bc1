#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "services/files/text/excerpts.h"
#include "services/files/text/lines.h"
#include "services/files/text/patch.h"

namespace bailiff::file_ops {
namespace {

// For the hunks that are not where they say, each of which reads the file.
constexpr size_t kMostScannedBytes = size_t{1} << 30;

// A hunk, and the lines of the file that it stands for.
struct Placed {
  const Hunk* hunk = nullptr;
  size_t first = 0;
  size_t end = 0;
};

// As lines are compared: without a mark or a "\r".
absl::string_view Bare(absl::string_view line) {
  return absl::StripSuffix(
      WithoutLineEnd(absl::StripPrefix(line, kByteOrderMark)), "\r");
}

class Patcher {
 public:
  Patcher(absl::string_view file, const FilePatch& patch)
      : file_(file), patch_(patch) {
    for (absl::string_view rest = file; !rest.empty();) {
      starts_.push_back(file.size() - rest.size());
      bare_starts_.push_back(bare_.size());
      absl::StrAppend(&bare_, "\n", Bare(TakeLine(rest)));
    }
    starts_.push_back(file.size());
    bare_starts_.push_back(bare_.size());
    bare_ += '\n';
  }

  absl::StatusOr<std::string> Apply() {
    std::vector<Placed> all;
    for (const Hunk& hunk : patch_.hunks) {
      const absl::StatusOr<Placed> placed =
          Place(hunk, all.empty() ? Placed() : all.back());
      if (!placed.ok()) {
        return absl::Status(placed.status().code(),
                            absl::StrCat("conflict: hunk ", all.size() + 1, " ",
                                         placed.status().message()));
      }
      all.push_back(*placed);
    }
    std::ranges::sort(all, {}, [](const Placed& placed) {
      return std::tuple(placed.first, placed.end, placed.hunk);
    });
    size_t done = 0;
    for (const Placed& placed : all) {
      if (placed.first < done) {
        return absl::AbortedError(absl::StrCat(
            "conflict: two hunks overlap at line ", placed.first + 1));
      }
      Add(Lines(done, placed.first));
      AddHunk(placed);
      done = placed.end;
    }
    Add(Lines(done, count()));
    if (marked_) result_.insert(0, std::string(kByteOrderMark));
    if (result_.size() > kLargestEdited) return TooLargeToEdit();
    return std::move(result_);
  }

 private:
  size_t count() const { return starts_.size() - 1; }

  absl::string_view Lines(size_t first, size_t end) const {
    return file_.substr(starts_[first], starts_[end] - starts_[first]);
  }

  absl::Status NoteScan() {
    scanned_ += bare_.size();
    if (scanned_ <= kMostScannedBytes) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        "and those before it take too long to find; give their line numbers");
  }

  // The line after the last landmark.
  absl::StatusOr<size_t> PastLandmarks(const Hunk& hunk, size_t from) {
    for (const std::string& landmark : hunk.landmarks) {
      RETURN_IF_ERROR(NoteScan());
      const auto find = [&](size_t line, bool whole) {
        for (; line < count(); ++line) {
          const absl::string_view text =
              absl::StripAsciiWhitespace(Bare(Lines(line, line + 1)));
          if (whole ? text == landmark : absl::StartsWith(text, landmark))
            break;
        }
        return line;
      };
      // Several hunks may name the same function.
      const size_t again = &landmark == &hunk.landmarks.front() ? 0 : from;
      size_t line = find(from, true);
      if (line == count()) line = find(again, true);
      if (line == count()) line = find(again, false);
      if (line == count()) {
        return absl::AbortedError(
            absl::StrCat("has a line after \"@@\" that is not in the file",
                         NearestText(bare_.substr(1), landmark)));
      }
      from = line + 1;
    }
    return from;
  }

  // `wanted` has `size` lines, and a "\n" before each and after the last.
  absl::StatusOr<size_t> Seek(const Hunk& hunk, const std::string& wanted,
                              size_t size, size_t after) {
    RETURN_IF_ERROR(NoteScan());
    std::vector<uint32_t> places = FindAll(bare_, wanted, /*overlapping=*/true);
    const auto line_of = [&](uint32_t place) -> size_t {
      return std::ranges::lower_bound(bare_starts_, place) -
             bare_starts_.begin();
    };
    if (places.empty()) {
      return absl::AbortedError(absl::StrCat(
          "does not fit", NearestText(bare_.substr(1), wanted.substr(1))));
    }
    if (hunk.ends_file) {
      if (line_of(places.back()) + size == count()) return count() - size;
      return absl::AbortedError("should end the file, which goes on");
    }
    ASSIGN_OR_RETURN(size_t from, PastLandmarks(hunk, after));
    if (!hunk.landmarks.empty()) {
      // The context may start with the landmark itself.
      from = from > after ? from - 1 : after;
    }
    std::span<const uint32_t> later(
        std::ranges::lower_bound(places, bare_starts_[from]), places.end());
    if (!hunk.landmarks.empty()) {
      if (!later.empty()) return line_of(later.front());
      return absl::AbortedError("does not fit after the line that it names");
    }
    // Hunks may come in any order.
    if (later.empty()) later = places;
    if (later.size() == 1) return line_of(later.front());
    return absl::AbortedError(
        absl::StrCat("fits at ", LinesAt(bare_, later),
                     "; give it more context, or the right line number"));
  }

  absl::StatusOr<Placed> Place(const Hunk& hunk, const Placed& previous) {
    std::string wanted = "\n";
    size_t size = 0;
    for (const Hunk::Line& line : hunk.lines) {
      if (line.sign == '+') continue;
      absl::StrAppend(&wanted, Bare(line.text), "\n");
      ++size;
    }
    const auto fits_at = [&](size_t first) {
      return first <= count() && size <= count() - first &&
             (!hunk.ends_file || first + size == count()) &&
             bare_.compare(bare_starts_[first], wanted.size(), wanted) == 0;
    };
    if (hunk.position) {
      // The file may have moved by as much as for the hunk before.
      size_t moved = *hunk.position;
      if (previous.hunk != nullptr && previous.hunk->position) {
        moved += previous.first - *previous.hunk->position;
      }
      for (const size_t first : {moved, *hunk.position}) {
        if (fits_at(first)) return Placed{&hunk, first, first + size};
      }
    }
    if (size > 0) {
      ASSIGN_OR_RETURN(const size_t first,
                       Seek(hunk, wanted, size, previous.end));
      return Placed{&hunk, first, first + size};
    }
    if (hunk.position && count() > 0) {
      return absl::AbortedError(absl::StrCat(
          "has no context, and a line number that does not fit a file of ",
          count(), " lines"));
    }
    if (hunk.landmarks.empty()) return Placed{&hunk, count(), count()};
    ASSIGN_OR_RETURN(const size_t first, PastLandmarks(hunk, previous.end));
    return Placed{&hunk, first, first};
  }

  // Of this line, or of the one before if this has no end.
  absl::string_view EndOfLine(size_t line) const {
    const absl::string_view above = Lines(0, std::min(line + 1, count()));
    const absl::string_view ended = above.substr(0, above.rfind('\n') + 1);
    return absl::EndsWith(ended, "\r\n") ? "\r\n" : "\n";
  }

  // Whole lines. The mark is kept apart, so that it stays at the start.
  void Add(absl::string_view lines) {
    if (lines.empty()) return;
    if (lines.data() == file_.data())
      absl::ConsumePrefix(&lines, kByteOrderMark);
    if (!result_.empty() && !absl::EndsWith(result_, "\n")) {
      absl::StrAppend(&result_, EndOfLine(count()));
    }
    absl::StrAppend(&result_, lines);
  }

  // Whether git made it from this very text, or the file is new.
  bool IsLiteral(const Placed& placed) const {
    if (file_.empty()) return true;
    size_t at = placed.first;
    for (const Hunk::Line& line : placed.hunk->lines) {
      if (line.sign == '+') continue;
      if (line.text != Lines(at, at + 1)) return false;
      ++at;
    }
    return patch_.from_git && at > placed.first;
  }

  void AddHunk(const Placed& placed) {
    const bool literal = IsLiteral(placed);
    if (literal && placed.first == 0) marked_ = false;
    size_t at = placed.first;
    bool ends_line = true;
    for (const Hunk::Line& line : placed.hunk->lines) {
      if (line.sign != '+') ++at;
      if (line.sign == '-') continue;
      ends_line = absl::EndsWith(line.text, "\n");
      if (literal) {
        Add(line.text);
      } else if (line.sign == ' ') {
        Add(Lines(at - 1, at));
      } else {
        Add(absl::StrCat(
            result_.empty() ? Bare(line.text) : WithoutLineEnd(line.text),
            EndOfLine(at > placed.first ? at - 1 : at)));
      }
    }
    if (literal || placed.end < count()) return;
    // Unless the hunk speaks of the last line's end, that stays as it is.
    const bool speaks =
        std::ranges::any_of(placed.hunk->lines, [](const Hunk::Line& line) {
          return !absl::EndsWith(line.text, "\n");
        });
    if (speaks ? !ends_line : !absl::EndsWith(file_, "\n")) {
      result_.resize(WithoutLineEnd(result_).size());
    }
  }

  const absl::string_view file_;
  const FilePatch& patch_;
  // Where each line starts, and then where the last one ends.
  std::vector<uint32_t> starts_;
  // The same for `bare_`, in which a line starts with a "\n".
  std::vector<uint32_t> bare_starts_;
  std::string bare_;
  size_t scanned_ = 0;
  bool marked_ = absl::StartsWith(file_, kByteOrderMark);
  std::string result_;
};

}  // namespace

absl::StatusOr<std::string> ApplyHunks(absl::string_view file,
                                       const FilePatch& patch) {
  if (patch.hunks.empty()) return std::string(file);
  if (absl::StrContains(file, '\0')) {
    return absl::FailedPreconditionError(
        "it is binary or UTF-16, so it cannot be patched as text");
  }
  return Patcher(file, patch).Apply();
}

}  // namespace bailiff::file_ops
