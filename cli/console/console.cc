#include "cli/console/console.h"

#include <atomic>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/json/print.h"
#include "base/utf8.h"

namespace bailiff::cli {
namespace {

constexpr absl::string_view kReaderGone = "the output's reader has gone";

constinit std::atomic<bool> stderr_is_mid_line = false;

}  // namespace

absl::Status Print(absl::string_view bytes) {
  return WriteToConsole(kStdout, bytes);
}

absl::Status PrintToStderr(absl::string_view bytes) {
  if (!bytes.empty()) stderr_is_mid_line = bytes.back() != '\n';
  return WriteToConsole(kStderr, bytes);
}

absl::Status PrintJson(const google::protobuf::Message& message) {
  return Print(json::Print(message) + "\n");
}

absl::Status ReaderGoneError() { return absl::CancelledError(kReaderGone); }

bool IsReaderGone(const absl::Status& status) {
  return absl::IsCancelled(status) && status.message() == kReaderGone;
}

void Say(absl::string_view message) { SayRendered(EscapeForDisplay(message)); }

void SayLines(absl::string_view message) {
  SayRendered(
      absl::StrJoin(absl::StrSplit(absl::StripSuffix(message, "\n"), '\n'),
                    "\n  ", AppendEscaped));
}

void SayRendered(absl::string_view lines) {
  // With stderr gone there is nobody left to tell.
  PrintToStderr(absl::StrCat(stderr_is_mid_line ? "\n" : "",
                             "bailiff: ", absl::StripSuffix(lines, "\n"), "\n"))
      .IgnoreError();
}

void AppendEscaped(std::string* out, absl::string_view part) {
  *out += EscapeForDisplay(part);
}

}  // namespace bailiff::cli
