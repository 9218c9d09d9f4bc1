#include "runner/text/progress.h"

#include "absl/strings/ascii.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

// Of a large chunk, only the last lines in this many bytes are read, so that a
// flood of output costs little.
constexpr size_t kScannedBytes = 2048;

}  // namespace

void LatestLine::Add(absl::string_view bytes, bool from_stderr) {
  Source& source = sources_[from_stderr ? 1 : 0];
  if (bytes.size() > kScannedBytes) {
    const size_t newline = bytes.rfind('\n', bytes.size() - kScannedBytes);
    if (newline != absl::string_view::npos) {
      source = {};
      bytes.remove_prefix(newline + 1);
    }
  }
  const std::string text = source.stripper.Strip(bytes);
  for (absl::string_view rest = text; !rest.empty();) {
    const size_t end = rest.find_first_of("\r\n");
    Extend(source.open_line, rest.substr(0, end));
    if (end == absl::string_view::npos) break;
    source.open_line.clear();
    rest.remove_prefix(end + 1);
  }
}

void LatestLine::Extend(std::string& open_line, absl::string_view text) {
  if (text.empty()) return;
  text = text.substr(0, kMaxBytes - open_line.size());
  open_line.append(text.data(), text.size());
  absl::string_view line = open_line;
  line.remove_suffix(UnfinishedUtf8Suffix(line));
  line = absl::StripTrailingAsciiWhitespace(line);
  if (!line.empty()) latest_.assign(line.data(), line.size());
}

std::optional<std::string> ProgressPacer::Take(absl::Time now) {
  if (offered_ == reported_ || now < next_) return std::nullopt;
  next_ = now + kInterval;
  reported_ = offered_;
  return reported_;
}

}  // namespace bailiff
