#include "services/files/search/utf16.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"

namespace bailiff::file_ops {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

char32_t UnitAt(absl::string_view bytes, size_t at, bool big_endian) {
  const uint8_t first = bytes[at];
  const uint8_t second = bytes[at + 1];
  return big_endian ? first << 8 | second : second << 8 | first;
}

// Without a mark, it must be mostly ASCII and have no control characters.
bool LooksLikeUtf16(absl::string_view bytes, bool big_endian) {
  size_t ascii = 0;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const char32_t unit = UnitAt(bytes, at, big_endian);
    if (unit < ' ' && (unit < '\t' || unit > '\r')) return false;
    if (unit < 0x80) ++ascii;
  }
  return ascii * 4 > bytes.size();
}

}  // namespace

Encoding DetectEncoding(absl::string_view& start) {
  constexpr size_t kSampled = 8 << 10;
  if (absl::ConsumePrefix(&start, "\xFF\xFE")) return Encoding::kUtf16Le;
  if (absl::ConsumePrefix(&start, "\xFE\xFF")) return Encoding::kUtf16Be;
  absl::ConsumePrefix(&start, "\xEF\xBB\xBF");
  const absl::string_view sample = start.substr(0, kSampled);
  if (!absl::StrContains(sample, '\0')) return Encoding::kUtf8;
  if (LooksLikeUtf16(sample, false)) return Encoding::kUtf16Le;
  return LooksLikeUtf16(sample, true) ? Encoding::kUtf16Be : Encoding::kBinary;
}

void Utf16Decoder::Decode(absl::string_view piece, std::string& out) {
  for (size_t at = 0; at + 1 < piece.size(); at += 2) {
    const char32_t unit = UnitAt(piece, at, big_endian_);
    const char32_t first_half = std::exchange(first_half_, 0);
    if ((unit & 0xFC00) == 0xDC00) {
      AppendUtf8(first_half == 0
                     ? kReplacement
                     : 0x10000 + ((first_half & 0x3FF) << 10 | (unit & 0x3FF)),
                 out);
      continue;
    }
    if (first_half != 0) AppendUtf8(kReplacement, out);
    if ((unit & 0xFC00) == 0xD800) {
      first_half_ = unit;
    } else {
      AppendUtf8(unit, out);
    }
  }
}

}  // namespace bailiff::file_ops
