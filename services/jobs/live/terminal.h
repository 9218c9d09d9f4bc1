#ifndef BAILIFF_SERVICES_JOBS_LIVE_TERMINAL_H_
#define BAILIFF_SERVICES_JOBS_LIVE_TERMINAL_H_

// What is done to the writing end of a job's input.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "bailiff/v1/request.pb.h"
#include "base/handle.h"

namespace bailiff::jobs {

absl::Status MakeNonBlocking(const Handle& handle);

absl::Status SetTerminalSize(const Handle& master,
                             const v1::TerminalSize& size);

enum class TerminalKey : uint8_t {
  kInterrupt,
  kEndOfFile,
  // Hands over an unfinished line. Only then does the end of file count.
  kFlushLine,
};

// What the terminal's program has chosen for the key.
absl::StatusOr<std::string> KeyBytes(const Handle& master, TerminalKey key);

// Signals the foreground process group, past any input that waits.
absl::Status InterruptForeground(const Handle& master);

// Sends the session's leader SIGHUP, as the loss of a line does.
void HangUpSession(const Handle& master);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_TERMINAL_H_
