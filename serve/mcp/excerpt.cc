#include "serve/mcp/excerpt.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/utf8.h"
#include "runner/text/plain_text.h"

namespace bailiff::serve::mcp {
namespace {

// Both cut at a line's end where that costs little, and else at a character's.
absl::string_view HeadOf(absl::string_view text, size_t most) {
  text = text.substr(0, most);
  const size_t end = text.rfind('\n');
  if (end != text.npos && end >= most / 2) return text.substr(0, end);
  return text.substr(0, text.size() - UnfinishedUtf8Suffix(text));
}

absl::string_view TailOf(absl::string_view text, size_t most) {
  text.remove_prefix(text.size() - std::min(most, text.size()));
  const size_t end = text.find('\n');
  if (end < most / 2) return text.substr(end + 1);
  while (!text.empty() && (text[0] & 0xC0) == 0x80) text.remove_prefix(1);
  return text;
}

std::string AsShown(absl::string_view bytes) {
  return absl::StrJoin(PlainLines("", bytes), "\n");
}

}  // namespace

std::string Excerpt(absl::string_view text, size_t budget) {
  if (text.size() <= budget) return std::string(text);
  const absl::string_view head = HeadOf(text, budget / 2);
  const absl::string_view tail = TailOf(text, budget / 2);
  return absl::StrCat(head, "\n[... ", text.size() - head.size() - tail.size(),
                      " bytes left out ...]\n", tail);
}

std::string ExcerptOutput(const v1::Output& output, absl::string_view id,
                          size_t budget) {
  const absl::string_view data = output.data();
  const uint64_t total = std::max<uint64_t>(output.total_bytes(), data.size());
  size_t split = std::min<uint64_t>(output.head_bytes(), data.size());
  if (total == data.size()) {
    if (std::string all = AsShown(data); all.size() <= budget) return all;
    split = data.size() / 2;
  }
  // The bytes are cut before they become text, so that the offset is exact, and
  // a sequence which the gap cuts through cannot hide the tail.
  for (size_t most = budget / 2;; most /= 2) {
    const absl::string_view head = HeadOf(data.substr(0, split), most);
    const absl::string_view tail = TailOf(data.substr(split), most);
    const std::string first = AsShown(head);
    const std::string last = AsShown(tail);
    if (first.size() + last.size() > budget) continue;
    const size_t offset =
        head.size() +
        (head.size() < split && data[head.size()] == '\n' ? 1 : 0);
    return absl::StrCat(
        first, "\n[... ", total - offset - tail.size(), " bytes left out",
        id.empty() ? ""
                   : absl::StrCat(". Give read_output the jobId \"", id,
                                  "\", and a pattern or offset ", offset),
        " ...]\n", last);
  }
}

}  // namespace bailiff::serve::mcp
