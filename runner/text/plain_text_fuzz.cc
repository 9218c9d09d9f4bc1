#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "base/utf8.h"
#include "runner/text/plain_text.h"
#include "runner/text/progress.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  const absl::string_view head = bytes.substr(0, size / 2);
  const absl::string_view rest = bytes.substr(size / 2);
  const std::string text = bailiff::PlainText("", bytes, true);
  bailiff::LatestLine latest;
  latest.Add(head, false);
  latest.Add(rest, false);
  if (!bailiff::IsValidUtf8(text) || !bailiff::IsValidUtf8(latest.line()) ||
      text.find('\x1b') != std::string::npos ||
      text != bailiff::PlainText("", head, false) +
                  bailiff::PlainText(head, rest, true)) {
    std::abort();
  }
  return 0;
}
