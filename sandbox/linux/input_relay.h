#ifndef BAILIFF_SANDBOX_LINUX_INPUT_RELAY_H_
#define BAILIFF_SANDBOX_LINUX_INPUT_RELAY_H_

#include <poll.h>

#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/input.h"

namespace bailiff {

// Feeds a command's stdin through a pipe. A file, terminal or socket of the
// host's is never handed in: the command could reopen it, change it, or use it
// after the host has moved on.
class InputRelay {
 public:
  // Returns what the command is to read.
  absl::StatusOr<Handle> Open(Input input);

  // What to poll for before `Pump`. Its descriptor is -1 when nothing is left.
  pollfd Waiting() const;
  void Pump();

  // Once the command has ended: returns a file to the first byte that it did
  // not read, as if the command had read the file itself.
  void Finish();

 private:
  absl::StatusOr<Handle> OpenPipe();

  Handle::Native source_ = Handle::kInvalid;
  Handle to_command_;
  // A second hold on the pipe, to count what was left in it.
  Handle unread_;
  std::string pending_;
  size_t written_ = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_INPUT_RELAY_H_
