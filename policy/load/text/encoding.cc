#include "policy/load/text/encoding.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/utf16/utf16.h"

namespace bailiff::loading {

absl::StatusOr<std::string> DecodeText(absl::string_view bytes) {
  std::string converted;
  if (const std::optional<ByteOrder> order = TakeUtf16Mark(bytes)) {
    if (!DecodeUtf16(*order, bytes, converted) || !bytes.empty()) {
      return absl::InvalidArgumentError(
          "the file starts as UTF-16 but is not valid UTF-16; save it as "
          "UTF-8");
    }
    bytes = converted;
  }
  if (absl::StrContains(bytes, '\0')) {
    return absl::InvalidArgumentError(
        "the file has a NUL byte, so it is binary, UTF-32, or UTF-16 without a "
        "byte order mark; save it as UTF-8 text");
  }
  while (absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF")) {
  }
  return absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace bailiff::loading
