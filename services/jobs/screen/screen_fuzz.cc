#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "services/jobs/screen/screen.h"

// Between two pieces of output, the terminal takes the size that the second
// starts with.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // So that little of the search goes into finding the start of a sequence.
  constexpr const char* kStarts[] = {"\x1b[", "\x1b[?1049", "\x1b[?6", "\u0301",
                                     "\u4e16"};
  bailiff::v1::TerminalSize terminal;
  bailiff::jobs::Screen screen(terminal);
  const absl::string_view input(reinterpret_cast<const char*>(data), size);
  for (const absl::string_view piece : absl::StrSplit(input, '\xff')) {
    if (piece.size() < 2) continue;
    terminal.set_columns(static_cast<uint8_t>(piece[0]));
    terminal.set_rows(static_cast<uint8_t>(piece[1]));
    screen.Resize(terminal);
    std::string bytes;
    for (const char byte : piece.substr(2)) {
      const uint8_t start = byte - 1;
      start < std::size(kStarts) ? bytes += kStarts[start] : bytes += byte;
    }
    screen.Write(bytes);
    screen.KeyBytes(piece.substr(2)).IgnoreError();
  }
  const std::string text = screen.View(size / 2, size % 2 == 0, {}).text();
  if (!bailiff::IsValidUtf8(text) || text.find('\x1b') != text.npos) {
    std::abort();
  }
  return 0;
}
