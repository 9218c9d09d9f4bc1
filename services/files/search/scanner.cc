#include "services/files/search/scanner.h"

#include <algorithm>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf16/utf16.h"

namespace bailiff::file_ops {
namespace {

// Small enough to stay in the processor's cache.
constexpr size_t kScanBlock = 128 << 10;
// A longer line is searched in pieces, which overlap by the longest pattern.
constexpr size_t kLongestWholeLine = 8 << 20;
constexpr size_t kPieceOverlap = 64 << 10;
// A NUL byte this near the start makes a file binary.
constexpr size_t kSampledBytes = 8 << 10;

}  // namespace

bool Scanner::ScanLines(absl::string_view text, bool more_follows,
                        Context& context) {
  // Lines are counted only as far as is needed.
  size_t counted = 0;
  const auto past_line = [&](size_t at) {
    return std::min(text.find('\n', at), text.size() - 1) + 1;
  };
  // An earlier piece of a very long line may have matched.
  size_t passed = line_ == matched_line_ && !text.empty() ? past_line(0) : 0;
  const bool go_on =
      matcher_.FindInLines(text, [&](absl::string_view line, size_t at) {
        const size_t start = line.data() - text.data();
        line_ += CountLineFeeds(text.substr(counted, start - counted));
        counted = start;
        if (line_ == matched_line_) return true;
        matched_line_ = line_;
        context.AddOthers(text.substr(passed, start - passed));
        passed = past_line(start + line.size());
        v1::SearchMatch match;
        match.set_line(line_);
        match.set_column((start == 0 ? dropped_ : 0) + at + 1);
        SetExcerpt(line, at, match);
        return context.AddMatch(std::move(match));
      });
  const absl::string_view rest = text.substr(passed);
  context.AddOthers(more_follows ? rest.substr(0, rest.rfind('\n') + 1) : rest);
  if (more_follows) line_ += CountLineFeeds(text.substr(counted));
  return go_on;
}

bool Scanner::ScanBlock(absl::string_view block, bool more_follows,
                        Context& context) {
  if (!unfinished_.empty()) {
    const size_t end = block.find('\n');
    const bool finished = end != block.npos || !more_follows;
    const size_t taken = end == block.npos ? block.size() : end + 1;
    unfinished_.append(block.data(), taken);
    block.remove_prefix(taken);
    if (!finished && unfinished_.size() < kLongestWholeLine) return true;
    if (!ScanLines(unfinished_, more_follows || !block.empty(), context))
      return false;
    const size_t done = unfinished_.size() - (finished ? 0 : kPieceOverlap);
    unfinished_.erase(0, done);
    dropped_ = finished ? 0 : dropped_ + done;
  }
  const size_t whole = more_follows ? block.rfind('\n') + 1 : block.size();
  unfinished_.append(block.data() + whole, block.size() - whole);
  return ScanLines(block.substr(0, whole), more_follows, context);
}

absl::StatusOr<bool> Scanner::Scan(const fs::File& file, uint64_t size,
                                   uint64_t skipped_lines,
                                   const std::stop_token& stop, Found found) {
  block_.resize(kScanBlock);
  unfinished_.clear();
  dropped_ = 0;
  line_ = 1;
  matched_line_ = 0;
  // The matches that are skipped still take their context.
  const auto report = [&](v1::SearchMatch match) {
    return match.line() <= skipped_lines || found(std::move(match));
  };
  Context context(context_lines_, report);
  std::optional<ByteOrder> utf16;
  for (uint64_t offset = 0; offset < size;) {
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    const size_t wanted = std::min<uint64_t>(size - offset, kScanBlock);
    ASSIGN_OR_RETURN(const size_t count,
                     file.ReadAt(offset, {block_.data(), wanted}));
    const bool more_follows = count == kScanBlock && offset + count < size;
    absl::string_view block(block_.data(), count);
    if (offset == 0) {
      utf16 = TakeUtf16Mark(block);
      if (!utf16) {
        absl::ConsumePrefix(&block, "\xEF\xBB\xBF");
        if (absl::StrContains(block.substr(0, kSampledBytes), '\0'))
          return false;
      }
    }
    offset += count;
    if (utf16) {
      decoded_.clear();
      DecodeUtf16(*utf16, block, decoded_);
      // The start of a character is read again with its end.
      offset -= block.size();
      block = decoded_;
    }
    if (!ScanBlock(block, more_follows, context) || !more_follows) break;
  }
  context.Flush();
  return true;
}

}  // namespace bailiff::file_ops
