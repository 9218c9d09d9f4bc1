#ifndef BAILIFF_SANDBOX_LINUX_INPUT_RELAY_H_
#define BAILIFF_SANDBOX_LINUX_INPUT_RELAY_H_

#include <poll.h>

#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/input.h"

namespace bailiff {

// Feeds a command's stdin through a pipe of Bailiff's own. Nothing of the
// host's is handed in: through /proc/self/fd the command could reopen it, and
// write to a pipe that the host's shell is reading its script from.
class InputRelay {
 public:
  // Returns what the command is to read.
  absl::StatusOr<Handle> Open(Input input);

  // What to poll for before `Pump`. Its descriptor is -1 when nothing is left.
  pollfd Waiting() const;
  void Pump();

  // Once the command has ended: leaves a file or a pipe at the first byte that
  // the command did not read, as if it had read the source itself. Returns how
  // many of `InputBytes` were left.
  size_t Finish();

 private:
  absl::StatusOr<Handle> OpenPipe();
  void Lend();
  void TakeFromSource(size_t count);

  Handle::Native source_ = Handle::kInvalid;
  Handle to_command_;
  // A second hold on the pipe, to count what was left in it.
  Handle unread_;
  std::string pending_;
  size_t written_ = 0;
  size_t taken_ = 0;
  // While lending, a pipe's bytes are copied and left where they are, and taken
  // only once the command has read them.
  bool lending_ = false;
  size_t lent_ = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_INPUT_RELAY_H_
