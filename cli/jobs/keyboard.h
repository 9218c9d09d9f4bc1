#ifndef BAILIFF_CLI_JOBS_KEYBOARD_H_
#define BAILIFF_CLI_JOBS_KEYBOARD_H_

// The lines that a person types on stdin.

#include <optional>
#include <stop_token>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::cli {

// How soon a wait for the keyboard notices that it is no longer wanted.
inline constexpr int kTypingIntervalMs = 100;

// Prints `question` on stderr, and returns the next line, trimmed and in lower
// case. What was typed before is no answer. Empty on a stop, or at the end.
std::optional<std::string> AskPerson(absl::string_view question,
                                     const std::stop_token& stop);

// One read of stdin. Empty at its end.
std::string ReadTyped();

// The rest is the platform's part.

// Whether stdin and stderr are a terminal, and this program may read it now.
bool PersonIsThere();

// Whether a read of stdin would return, at the latest when the person ends the
// line that they have begun.
bool WaitForTyping(int milliseconds);

void DropTypedAhead();

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_JOBS_KEYBOARD_H_
