#include "runner/text/plain_text.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

constexpr char kEscapeByte = '\x1b';
constexpr char kCancelByte = '\x18';
constexpr char kSubstituteByte = '\x1a';
constexpr char kDeleteByte = '\x7f';
constexpr size_t kLongestSequenceGiven = 80;
constexpr absl::string_view kC1Introducer = "\u009b";

uint8_t Unsigned(char byte) { return static_cast<uint8_t>(byte); }

// By the first byte of a valid character.
size_t CharacterBytes(char first) {
  const uint8_t byte = Unsigned(first);
  return byte < 0x80 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
}

// U+0080 to U+009F, each of which is short for ESC and one more byte.
bool IsC1Control(absl::string_view character) {
  return character[0] == '\xc2' && Unsigned(character[1]) < 0xa0;
}

// Not the two joiners, without which emoji and some scripts fall apart.
bool NeedsEscape(absl::string_view character) {
  const char32_t code = FirstCharacter(character).code;
  return MisleadsAReader(code) && code != 0x200C && code != 0x200D;
}

}  // namespace

void EscapeReader::Read(absl::string_view bytes) {
  std::string whole = std::move(unfinished_);
  whole.append(bytes.data(), bytes.size());
  const size_t ready = whole.size() - UnfinishedUtf8Suffix(whole);
  unfinished_ = whole.substr(ready);
  const std::string valid =
      ToValidUtf8(absl::string_view(whole).substr(0, ready));
  for (absl::string_view rest = valid; !rest.empty();) {
    const size_t size = CharacterBytes(rest[0]);
    Take(rest.substr(0, size));
    rest.remove_prefix(size);
  }
}

void EscapeReader::ReadRest() {
  Read(ToValidUtf8(std::exchange(unfinished_, {})));
}

// The grammar is ECMA-48's, read as terminals read it.
void EscapeReader::Take(absl::string_view character) {
  const char byte = character[0];
  if (byte == kEscapeByte || IsC1Control(character)) {
    // No C1 control opens a string: text that was encoded twice is full of
    // them.
    mode_ = byte == kEscapeByte          ? Mode::kEscape
            : character == kC1Introducer ? Mode::kControl
                                         : Mode::kText;
    sequence_bytes_ = 1;
    sequence_ = mode_ == Mode::kControl ? "[" : "";
    return;
  }
  sequence_bytes_ += character.size();
  if (sequence_bytes_ > kMaxEscapeBytes || byte == kCancelByte ||
      byte == kSubstituteByte) {
    mode_ = Mode::kText;
  }
  if (mode_ == Mode::kCommand && (byte == '\a' || byte == '\n')) {
    mode_ = Mode::kText;
  }
  if (mode_ == Mode::kCommand || mode_ == Mode::kString) return;

  if (character.size() > 1) mode_ = Mode::kText;
  // A control character acts in the middle of a sequence, which then goes on.
  if (mode_ == Mode::kText || Unsigned(byte) < ' ' || byte == kDeleteByte) {
    OnCharacter(character);
  } else {
    TakeInSequence(byte);
  }
}

void EscapeReader::TakeInSequence(char byte) {
  if (mode_ == Mode::kEscape) {
    mode_ = byte == '['                        ? Mode::kControl
            : byte == ']'                      ? Mode::kCommand
            : absl::StrContains("PX^_k", byte) ? Mode::kString
            : byte < '0'                       ? Mode::kIntermediate
                                               : Mode::kText;
  } else if (byte >= (mode_ == Mode::kControl ? '@' : '0')) {
    mode_ = Mode::kText;
  }
  if (sequence_.size() == kLongestSequenceGiven) return;
  sequence_ += byte;
  if (mode_ == Mode::kText) OnSequence(sequence_);
}

std::string EscapeStripper::Strip(absl::string_view bytes) {
  Read(bytes);
  return std::exchange(text_, {});
}

std::string EscapeStripper::Finish() {
  ReadRest();
  return std::exchange(text_, {});
}

void EscapeStripper::OnCharacter(absl::string_view character) {
  const char byte = character[0];
  if (byte == '\n') {
    text_ += '\n';
    line_has_text_ = returned_ = false;
  } else if (byte == '\r') {
    returned_ = line_has_text_;
  } else if (byte == '\t' || (Unsigned(byte) >= ' ' && byte != kDeleteByte)) {
    if (std::exchange(returned_, false)) text_ += '\r';
    if (character.size() > 1 && NeedsEscape(character)) {
      text_ += EscapeForDisplay(character);
    } else {
      text_.append(character.data(), character.size());
    }
    line_has_text_ = true;
  }
}

namespace {

// A stripper in the state that `before` leaves.
EscapeStripper StripperAfter(absl::string_view before) {
  // With nothing that could open a sequence, only the last line matters.
  if (before.find(kEscapeByte) == absl::string_view::npos &&
      before.find('\xc2') == absl::string_view::npos) {
    before.remove_prefix(before.rfind('\n') + 1);
  }
  EscapeStripper stripper;
  stripper.Strip(before);
  return stripper;
}

}  // namespace

std::string PlainText(absl::string_view before, absl::string_view chunk,
                      bool ends_stream) {
  if (chunk.empty() && !ends_stream) return "";
  EscapeStripper stripper = StripperAfter(before);
  std::string text = stripper.Strip(chunk);
  if (ends_stream) text += stripper.Finish();
  std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

size_t StartOfLastLines(absl::string_view bytes, size_t count) {
  size_t start = bytes.size();
  for (; count > 0 && start > 0; --count) {
    start = bytes.substr(0, start - 1).rfind('\n') + 1;
  }
  return start;
}

std::vector<std::string> PlainLines(absl::string_view before,
                                    absl::string_view chunk) {
  const std::string text = StripperAfter(before).Strip(chunk);
  std::vector<std::string> lines;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    lines.emplace_back(line.substr(line.rfind('\r') + 1));
  }
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

}  // namespace bailiff
