// A pseudoconsole's input is only a pipe. `TerminalControl` does the rest.

#include "base/win32.h"
#include "services/jobs/live/terminal.h"

namespace bailiff::jobs {

absl::Status MakeNonBlocking(const Handle& handle) {
  DWORD mode = PIPE_READMODE_BYTE | PIPE_NOWAIT;
  return win32::Check(
      SetNamedPipeHandleState(win32::Raw(handle), &mode, nullptr, nullptr),
      "set up the job's input");
}

absl::Status SetTerminalSize(const Handle&, const v1::TerminalSize&) {
  return absl::FailedPreconditionError("a pipe cannot be resized");
}

absl::StatusOr<std::string> KeyBytes(const Handle&, TerminalKey key) {
  if (key == TerminalKey::kFlushLine) return "\r";
  return key == TerminalKey::kInterrupt ? "\x03" : "\x1a\r";
}

absl::Status InterruptForeground(const Handle&) {
  return absl::FailedPreconditionError(
      "on Windows Ctrl-C is typed, and the job is not taking input");
}

void HangUpSession(const Handle&) {}

}  // namespace bailiff::jobs
