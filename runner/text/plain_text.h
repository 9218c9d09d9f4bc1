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

// Splits a program's output into valid characters and escape sequences. How the
// bytes are cut into chunks changes nothing.
class EscapeReader {
 public:
  virtual ~EscapeReader() = default;

 protected:
  void Read(absl::string_view bytes);
  // At the stream's end, for a character that was never finished.
  void ReadRest();

  // Control characters too, but for ESC and U+0080 to U+009F.
  virtual void OnCharacter(absl::string_view character) = 0;
  // Without its ESC, as in "[2J". Strings and very long sequences are not
  // given.
  virtual void OnSequence(absl::string_view) {}

 private:
  enum class Mode : uint8_t {
    kText,
    kEscape,
    kIntermediate,  // ESC ( B
    kControl,       // CSI
    kCommand,       // OSC, which BEL or a newline ends too
    kString,        // DCS, SOS, PM, APC, and screen's ESC k
  };

  void Take(absl::string_view character);
  void TakeInSequence(char byte);

  Mode mode_ = Mode::kText;
  size_t sequence_bytes_ = 0;
  std::string sequence_;
  std::string unfinished_;
};

// Turns a program's output into valid UTF-8 with no escape sequences and no
// control characters but three: tab, newline, and a carriage return after which
// the line is written over. A character that is invisible or reorders text is
// spelled out.
class EscapeStripper final : public EscapeReader {
 public:
  std::string Strip(absl::string_view bytes);
  // At the stream's end: what stands for a character that was never finished.
  std::string Finish();

 private:
  void OnCharacter(absl::string_view character) override;

  std::string text_;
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
