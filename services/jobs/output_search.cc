#include "services/jobs/output_search.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/text/plain_text.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {
namespace {

// A longer line is searched as several.
constexpr uint64_t kSearchedLineBytes = 1 << 20;
constexpr size_t kShownLineBytes = 500;
constexpr size_t kMostOutputContext = 100;
// For a line's offset, as a caller would print it.
constexpr size_t kLineOverheadBytes = 12;

std::string AroundPlace(absl::string_view line, size_t place) {
  if (line.size() <= kShownLineBytes) return std::string(line);
  size_t start = std::min(place - std::min(place, kShownLineBytes / 4),
                          line.size() - kShownLineBytes);
  while (start > 0 && (line[start] & 0xc0) == 0x80) --start;
  absl::string_view shown = line.substr(start, kShownLineBytes);
  shown.remove_suffix(UnfinishedUtf8Suffix(shown));
  return absl::StrCat(start > 0 ? "..." : "", shown,
                      start + shown.size() < line.size() ? "..." : "");
}

}  // namespace

absl::Status CheckPattern(absl::string_view field, const RE2& pattern) {
  if (pattern.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, " is not an RE2 expression: ",
                   EscapeForDisplay(pattern.error().substr(0, 200))));
}

OutputSearch::OutputSearch(const v1::ReadOutputRequest& request,
                           size_t most_bytes)
    : stream_(request.stream()),
      pattern_(request.pattern(), RE2::Quiet),
      context_(request.context_lines()),
      most_bytes_(most_bytes) {}

absl::Status OutputSearch::status() const {
  if (context_ <= kMostOutputContext) return CheckPattern("pattern", pattern_);
  return absl::InvalidArgumentError(
      absl::StrCat("context_lines can be at most ", kMostOutputContext));
}

void OutputSearch::Give(v1::OutputLine line, v1::ReadOutputResponse& response) {
  given_bytes_ += line.text().size() + kLineOverheadBytes;
  *response.add_lines() = std::move(line);
}

bool OutputSearch::Take(absl::string_view bytes, bool finished,
                        v1::ReadOutputResponse& response) {
  if (given_bytes_ >= most_bytes_) return false;
  absl::string_view text = absl::StripSuffix(bytes, "\n");
  std::string plain;
  if (!std::ranges::all_of(text, absl::ascii_isprint)) {
    text = plain = absl::StrJoin(PlainLines("", text), "");
  }
  re2::StringPiece found;
  const bool matches = pattern_.Match({text.data(), text.size()}, 0,
                                      text.size(), RE2::UNANCHORED, &found, 1);
  if (!matches && !finished) return false;
  if (!matches && context_ == 0) return true;
  v1::OutputLine line;
  line.set_offset(response.next_offset());
  line.set_text(AroundPlace(text, matches ? found.data() - text.data() : 0));
  line.set_matches(matches);
  if (matches) {
    for (v1::OutputLine& earlier : before_) Give(std::move(earlier), response);
    before_.clear();
    Give(std::move(line), response);
    after_ = context_;
  } else if (after_ > 0) {
    --after_;
    Give(std::move(line), response);
  } else {
    if (before_.size() == context_) before_.pop_front();
    before_.push_back(std::move(line));
  }
  return true;
}

absl::Status OutputSearch::Continue(const StoredOutput& output,
                                    const std::stop_token& stop,
                                    v1::ReadOutputResponse& response) {
  const uint64_t total = output.SizeOf(stream_);
  while (response.next_offset() < total) {
    if (stop.stop_requested()) return WaitError(stop);
    const uint64_t left = total - response.next_offset();
    ASSIGN_OR_RETURN(const std::string chunk,
                     output.Read(stream_, response.next_offset(),
                                 std::min(left, kSearchedLineBytes)));
    const bool last = chunk.size() == left;
    for (absl::string_view rest = chunk; !rest.empty();) {
      const size_t end = rest.find('\n');
      // The next chunk starts with this line.
      if (end == rest.npos && !last && rest.size() < chunk.size()) break;
      const absl::string_view line = rest.substr(0, std::max(end, end + 1));
      if (!Take(line, end != rest.npos || !last || output.ended, response)) {
        return absl::OkStatus();
      }
      response.set_next_offset(response.next_offset() + line.size());
      rest.remove_prefix(line.size());
    }
  }
  return absl::OkStatus();
}

}  // namespace bailiff::jobs
