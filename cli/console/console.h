#ifndef BAILIFF_CLI_CONSOLE_CONSOLE_H_
#define BAILIFF_CLI_CONSOLE_CONSOLE_H_

// This program's standard streams. Stdout carries only what was asked for, and
// Bailiff's own words go to stderr.

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "google/protobuf/message.h"

namespace bailiff::cli {

inline constexpr Handle::Native kStdin = 0;
inline constexpr Handle::Native kStdout = 1;
inline constexpr Handle::Native kStderr = 2;

// Called first. Fills any standard descriptor that is closed, so that no file
// takes its number, and makes a closed pipe an error in place of a signal.
void PrepareConsole();

// These pass bytes through unchanged.
absl::Status Print(absl::string_view bytes);
absl::Status PrintToStderr(absl::string_view bytes);

absl::Status PrintJson(const google::protobuf::Message& message);

// Whether a print failed because nobody reads any more, as after `| head`.
bool IsReaderGone(const absl::Status& status);

// "bailiff: " and the message, at the start of a line of stderr, escaped so
// that it stays on that line.
void Say(absl::string_view message);
// The same for a message of several lines. The later ones are indented, so
// that none can pass for a message of its own.
void SayLines(absl::string_view message);
// The same for lines that are escaped already.
void SayRendered(absl::string_view lines);

// For absl::StrJoin: each part is escaped, and the separator is not.
void AppendEscaped(std::string* out, absl::string_view part);

// The platform's part.
absl::Status WriteToConsole(Handle::Native stream, absl::string_view bytes);
absl::Status ReaderGoneError();

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_CONSOLE_CONSOLE_H_
