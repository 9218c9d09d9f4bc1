#ifndef BAILIFF_RUNNER_TEXT_PLAIN_TEXT_H_
#define BAILIFF_RUNNER_TEXT_PLAIN_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff {

// An escape sequence that is still open after this many bytes is taken to have
// ended, so a stray one cannot hide the rest of a stream.
inline constexpr size_t kMaxEscapeBytes = 256 * 1024;

// Turns a program's output into valid UTF-8 with no escape sequences and no
// control characters but three: tab, newline, and a carriage return after which
// the line is written over. A character that is invisible or reorders text is
// spelled out. How the bytes are cut into chunks changes nothing.
class EscapeStripper {
 public:
  std::string Strip(absl::string_view bytes);
  // At the stream's end: what stands for a character that was never finished.
  std::string Finish();

 private:
  enum class Mode : uint8_t {
    kText,
    kEscape,
    kIntermediate,  // ESC ( B
    kControl,       // CSI
    kCommand,       // OSC, which BEL or a newline ends too
    kString,        // DCS, SOS, PM, APC, and screen's ESC k
  };

  void Take(absl::string_view character, std::string& text);
  void TakeText(absl::string_view character, std::string& text);
  void TakeAfterEscape(char byte);

  Mode mode_ = Mode::kText;
  size_t sequence_bytes_ = 0;
  std::string unfinished_;
  bool line_has_text_ = false;
  bool returned_ = false;
};

// The plain text of one chunk of a stream, where each rewrite of a line is a
// new line. `before` is what precedes the chunk: `kMaxEscapeBytes` are enough.
std::string PlainText(absl::string_view before, absl::string_view chunk,
                      bool ends_stream);

// Where the last `count` lines of `bytes` begin.
size_t StartOfLastLines(absl::string_view bytes, size_t count);

// The lines of `chunk` as plain text, each as its last rewrite left it.
std::vector<std::string> PlainLines(absl::string_view before,
                                    absl::string_view chunk);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_TEXT_PLAIN_TEXT_H_
