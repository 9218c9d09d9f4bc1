#include "services/diff/masked_diff.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "services/diff/unified_diff.h"

namespace bailiff::diff {
namespace {

// A command can write a key's header to hide code from whoever reviews it, so
// a diff says how much of the new text is missing.
std::string NoticeOfMasking(const Redactor& redactor, absl::string_view text) {
  if (!redactor.FindsSecretIn(text)) return "";
  const bool ends_line = absl::EndsWith(text, "\n");
  auto bytes = std::ssize(text);
  auto lines = std::ranges::count(text, '\n');
  bool line_has_mask = false;
  const auto subtract_shown = [&](absl::string_view output) {
    bool follows_mask = false;
    for (const absl::string_view shown :
         absl::StrSplit(output, kRedactionMark)) {
      if (std::exchange(follows_mask, true) &&
          !std::exchange(line_has_mask, true)) {
        ++lines;
      }
      bytes -= std::ssize(shown);
      lines -= std::ranges::count(shown, '\n');
      if (absl::StrContains(shown, '\n')) line_has_mask = false;
    }
  };
  StreamRedactor stream(redactor);
  while (!text.empty()) {
    // The text's own marks are cut in two, so that they do not pass for masks.
    const size_t size =
        std::min(text.find(kRedactionMark), text.size() - 1) + 1;
    subtract_shown(stream.Add(text.substr(0, size)));
    text.remove_prefix(size);
  }
  subtract_shown(stream.Finish());
  // No line follows a last line feed that is masked.
  if (line_has_mask && ends_line) --lines;
  return absl::StrCat("masked and not shown: ", bytes,
                      bytes == 1 ? " byte in " : " bytes in ", lines,
                      lines == 1 ? " line" : " lines", " of the new text\n");
}

}  // namespace

Side SideOfFile(std::string bytes) {
  if (bytes.size() > kLargestDiffedFile) return SideTooLarge();
  if (absl::StrContains(bytes, '\0') || !IsValidUtf8(bytes)) {
    return absl::InvalidArgumentError("the file is binary");
  }
  return bytes;
}

Side SideOfSymlink(absl::string_view text) {
  return absl::StrCat("symlink to ", EscapeForDisplay(text), "\n");
}

Side SideTooLarge() { return absl::OutOfRangeError("the file is over 1 MiB"); }

// Each side is masked whole: a hunk may show a key without its header.
std::string MaskedDiff(const Redactor& redactor, const Side& before,
                       const Side& after) {
  const absl::Status status = before.ok() ? after.status() : before.status();
  if (!status.ok()) {
    return ToValidUtf8(
        redactor.Mask(absl::StrCat("no diff: ", status.message(), "\n")));
  }
  if (*before == *after) return "";
  const std::string hunks =
      UnifiedDiff(redactor.Mask(*before), redactor.Mask(*after));
  return NoticeOfMasking(redactor, *after) +
         (hunks.empty() ? "no diff: only masked text differs\n"
                        : ToValidUtf8(hunks));
}

}  // namespace bailiff::diff
