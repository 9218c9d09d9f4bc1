#include "services/jobs/screen/sequence_filter.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "services/jobs/screen/grid.h"

namespace bailiff::jobs {
namespace {

// libvterm decodes a run of text on the stack.
constexpr size_t kLongestTextRun = 256;
constexpr int kLargestArgument = 9999;

constexpr absl::string_view kControls = "\b\t\n\v\f\r\x0e\x0f";
// Saving the cursor, the keypad, line feeds, tab stops and line drawing.
constexpr absl::string_view kEscapes[] = {"7", "=",  ">",  "D",  "E", "H",
                                          "M", "(0", "(B", ")0", ")B"};
// Moving, erasing, inserting, scrolling, tab stops, and two questions.
constexpr absl::string_view kCommands = "@ABCDEFGHIJKLMPSTXZ`acdefgnr";
// Cursor keys, origin, wrapping, the cursor's showing, and the second screen.
constexpr int kPrivateModes[] = {1, 6, 7, 25, 1047, 1048, 1049};
constexpr int kInsertMode = 4;
constexpr int kOldSecondScreen = 47;
// Unlike ESC 8, it keeps the cursor inside a screen that has shrunk.
constexpr absl::string_view kRestoreCursor = "\x1b[?1048l";

// A missing number is 0. Empty if the text is anything but numbers.
std::vector<int> NumbersIn(absl::string_view arguments) {
  if (arguments.find_first_not_of("0123456789;:") != arguments.npos) return {};
  std::vector<int> numbers;
  for (const absl::string_view digits : absl::StrSplit(arguments, ';')) {
    int number = 0;
    for (const char digit : digits.substr(0, digits.find(':'))) {
      number = std::min(number * 10 + (digit - '0'), kLargestArgument);
    }
    // What has parts of its own is a colour or an underline, and is whole.
    numbers.push_back(absl::StrContains(digits, ':') ? kLargestArgument
                                                     : number);
  }
  return numbers;
}

// The one attribute that plain text has a use for.
std::optional<bool> SetsReverseVideo(const std::vector<int>& attributes) {
  std::optional<bool> reverse;
  for (size_t i = 0; i < attributes.size(); ++i) {
    const int code = attributes[i];
    if (code == 0 || code == 7 || code == 27) reverse = code == 7;
    const bool colour = code == 38 || code == 48 || code == 58;
    if (colour && i + 1 < attributes.size())
      i += attributes[i + 1] == 2 ? 4 : 2;
  }
  return reverse;
}

}  // namespace

void SequenceFilter::Write(absl::string_view bytes) {
  Read(bytes);
  PassText();
}

void SequenceFilter::PassText() {
  if (!text_.empty()) sink_(text_);
  text_.clear();
}

void SequenceFilter::Pass(absl::string_view unit) {
  PassText();
  sink_(unit);
}

void SequenceFilter::OnCharacter(absl::string_view character) {
  if (absl::ascii_iscntrl(character[0])) {
    if (absl::StrContains(kControls, character[0])) Pass(character);
    return;
  }
  last_character_.assign(character.data(), character.size());
  if (character.size() > 1) return Pass(character);
  text_ += character[0];
  if (text_.size() == kLongestTextRun) PassText();
}

void SequenceFilter::OnSequence(absl::string_view sequence) {
  if (absl::ConsumePrefix(&sequence, "[")) {
    OnControlSequence(sequence.substr(0, sequence.size() - 1), sequence.back());
  } else if (sequence == "8") {
    Pass(kRestoreCursor);
  } else if (sequence == "c") {
    // A reset would leave the second screen without saying so.
    Pass("\x1b[?1047l");
    Pass("\033c");
  } else if (absl::c_linear_search(kEscapes, sequence)) {
    Pass(absl::StrCat("\x1b", sequence));
  }
}

void SequenceFilter::OnControlSequence(absl::string_view arguments,
                                       char command) {
  const bool is_private = absl::ConsumePrefix(&arguments, "?");
  const std::vector<int> numbers = NumbersIn(arguments);
  if (numbers.empty()) return;
  const absl::string_view last(&command, 1);
  if (command == 'h' || command == 'l') {
    for (int mode : numbers) {
      if (mode == kOldSecondScreen) mode = 1047;
      if (is_private ? absl::c_linear_search(kPrivateModes, mode)
                     : mode == kInsertMode) {
        Pass(absl::StrCat(is_private ? "\x1b[?" : "\x1b[", mode, last));
      }
    }
  } else if (is_private) {
    return;
  } else if (command == 'm') {
    if (const std::optional<bool> reverse = SetsReverseVideo(numbers)) {
      Pass(*reverse ? "\x1b[7m" : "\x1b[27m");
    }
  } else if (command == 's' || command == 'u') {
    if (arguments.empty()) Pass(command == 's' ? "\0337" : kRestoreCursor);
  } else if (command == 'b') {
    const std::string character = last_character_;
    const int count = std::clamp(numbers[0], 1, kMostScreenColumns);
    for (int i = 0; i < count && !character.empty(); ++i)
      OnCharacter(character);
  } else if (absl::StrContains(kCommands, command)) {
    const auto spelled = [&](size_t i) {
      return i < numbers.size() && numbers[i] != 0 ? absl::StrCat(numbers[i])
                                                   : "";
    };
    Pass(absl::StrCat("\x1b[", spelled(0), ";", spelled(1), last));
  }
}

}  // namespace bailiff::jobs
