#include "policy/load/text/encoding.h"

#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff::loading {
namespace {

absl::StatusOr<std::string> FromUtf16(absl::string_view bytes,
                                      bool big_endian) {
  const auto broken = [] {
    return absl::InvalidArgumentError(
        "the file starts as UTF-16 but is not valid UTF-16; save it as UTF-8");
  };
  const auto unit = [&](size_t at) -> uint32_t {
    const uint8_t first = bytes[at];
    const uint8_t second = bytes[at + 1];
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  if (bytes.size() % 2 != 0) return broken();
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >= 0xD800 && code <= 0xDFFF) {
      at += 2;
      if (code > 0xDBFF || at == bytes.size() || (unit(at) >> 10) != 0x37) {
        return broken();
      }
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    AppendUtf8(code, text);
  }
  return text;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(absl::string_view bytes) {
  std::string converted;
  // Without a mark, UTF-16 shows by the zero in its first, ASCII, character.
  if (bytes.size() >= 2) {
    const bool big = absl::StartsWith(bytes, "\xFE\xFF") || bytes[0] == 0;
    if (big || absl::StartsWith(bytes, "\xFF\xFE") || bytes[1] == 0) {
      ASSIGN_OR_RETURN(converted, FromUtf16(bytes, big));
      bytes = converted;
    }
  }
  if (absl::StrContains(bytes, '\0')) {
    return absl::InvalidArgumentError(
        "the file has a NUL byte, so it is binary or in an encoding such as "
        "UTF-32; save it as UTF-8 text");
  }
  while (absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF")) {
  }
  return absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace bailiff::loading
