#include "cli/jobs/keyboard.h"

#include <array>

#include "absl/strings/ascii.h"
#include "base/handle.h"
#include "cli/console/console.h"

namespace bailiff::cli {

std::optional<std::string> AskPerson(absl::string_view question,
                                     const std::stop_token& stop) {
  DropTypedAhead();
  // The answer ends the line, so the console need not know of it.
  WriteToConsole(kStderr, question).IgnoreError();
  while (!stop.stop_requested()) {
    if (!WaitForTyping(kTypingIntervalMs)) continue;
    const std::string line = ReadTyped();
    if (line.empty()) break;
    return absl::AsciiStrToLower(absl::StripAsciiWhitespace(line));
  }
  WriteToConsole(kStderr, "\n").IgnoreError();
  return std::nullopt;
}

std::string ReadTyped() {
  std::array<char, 4096> buffer;
  return {buffer.data(), ReadSome(kStdin, buffer).value_or(0)};
}

}  // namespace bailiff::cli
