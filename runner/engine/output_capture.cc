#include "runner/engine/output_capture.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

absl::string_view Last(absl::string_view bytes, uint64_t count) {
  return bytes.substr(bytes.size() - std::min<uint64_t>(count, bytes.size()));
}

// Without the halves of characters that the gap has cut through.
std::string TextAroundGap(absl::string_view head, uint64_t gap,
                          absl::string_view tail) {
  const size_t kept = head.size() + tail.size();
  head.remove_suffix(UnfinishedUtf8Suffix(head));
  for (int i = 0; i < 3 && !tail.empty() && (tail[0] & 0xC0) == 0x80; ++i) {
    tail.remove_prefix(1);
  }
  return absl::StrCat(ToValidUtf8(head), "\n[... ",
                      gap + kept - head.size() - tail.size(),
                      " bytes left out ...]\n", ToValidUtf8(tail));
}

}  // namespace

absl::string_view OutputCapture::Add(v1::Stream stream,
                                     absl::string_view bytes) {
  Kept& kept = streams_[stream == v1::STDOUT ? 0 : 1];
  kept.cut = kept.cut || bytes.size() > room_;
  bytes = bytes.substr(0, room_);
  room_ -= bytes.size();
  kept.total += bytes.size();

  // Either stream may turn out to have the whole allowance.
  const uint64_t head_bytes = keep_bytes_ / 2;
  const uint64_t tail_bytes = keep_bytes_ - head_bytes;
  const absl::string_view for_head =
      bytes.substr(0, head_bytes - kept.head.size());
  absl::StrAppend(&kept.head, for_head);
  absl::StrAppend(&kept.tail, Last(bytes.substr(for_head.size()), tail_bytes));
  if (kept.tail.size() / 4 > tail_bytes) {
    kept.tail.erase(0, kept.tail.size() - tail_bytes);
  }
  return bytes;
}

void OutputCapture::Describe(const Kept& kept, uint64_t share,
                             v1::Output& output) {
  output.set_total_bytes(kept.total);
  output.set_truncated(kept.cut || kept.total > share);
  const std::string stored = kept.head + kept.tail;
  if (kept.total <= share) {
    output.set_data(stored);
    output.set_text(ToValidUtf8(stored));
    if (kept.cut) output.set_head_bytes(stored.size());
    return;
  }
  const absl::string_view head = absl::string_view(stored).substr(0, share / 2);
  const absl::string_view tail = Last(stored, share - head.size());
  output.set_data(absl::StrCat(head, tail));
  output.set_head_bytes(head.size());
  output.set_text(TextAroundGap(head, kept.total - share, tail));
}

void OutputCapture::WriteTo(v1::RunResult& result) const {
  const auto& [out, err] = streams_;
  // Each is sure of half, and gets what the other leaves.
  const uint64_t left_by_out = keep_bytes_ - std::min(keep_bytes_, out.total);
  const uint64_t err_share =
      std::min(err.total, std::max(keep_bytes_ / 2, left_by_out));
  Describe(out, keep_bytes_ - err_share, *result.mutable_standard_output());
  Describe(err, err_share, *result.mutable_standard_error());
}

}  // namespace bailiff
