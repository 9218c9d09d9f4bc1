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

std::string AroundGap(absl::string_view head, absl::string_view tail,
                      uint64_t total, size_t budget) {
  head = HeadOf(head, budget / 2);
  tail = TailOf(tail, budget / 2);
  return absl::StrCat(head, "\n[... ", total - head.size() - tail.size(),
                      " bytes left out ...]\n", tail);
}

std::string AsShown(absl::string_view bytes) {
  return absl::StrJoin(PlainLines("", bytes), "\n");
}

}  // namespace

PlainOutput::PlainOutput(const v1::Output& output) {
  const absl::string_view data = output.data();
  if (output.total_bytes() <= data.size()) {
    head_ = AsShown(data);
    return;
  }
  // Apart, so that a sequence which the gap cuts through cannot hide the tail.
  const size_t split = std::min<uint64_t>(output.head_bytes(), data.size());
  head_ = AsShown(data.substr(0, split));
  gap_ = output.total_bytes() - data.size();
  tail_ = AsShown(data.substr(split));
}

std::string PlainOutput::Within(size_t budget) const {
  return gap_ == 0 ? Excerpt(head_, budget)
                   : AroundGap(head_, tail_, size() + gap_, budget);
}

std::string Excerpt(absl::string_view text, size_t budget) {
  if (text.size() <= budget) return std::string(text);
  return AroundGap(text, text, text.size(), budget);
}

}  // namespace bailiff::serve::mcp
