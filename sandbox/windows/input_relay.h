#ifndef BAILIFF_SANDBOX_WINDOWS_INPUT_RELAY_H_
#define BAILIFF_SANDBOX_WINDOWS_INPUT_RELAY_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/input.h"

namespace bailiff::win32 {

// Feeds a command's stdin through a pipe of Bailiff's own, so that the command
// holds nothing of the host's. A thread does it: Windows cannot wait on a
// handle that was not opened for that.
class InputRelay {
 public:
  ~InputRelay() { Finish(); }

  // Takes `NoInput`, `InputBytes` or `InputHandle`, and returns what the
  // command is to read.
  absl::StatusOr<Handle> Connect(Input input);

  // Once the command has ended: leaves a file at the first byte that it did not
  // read. Returns how much of `InputBytes` it did not read.
  uint64_t Finish();

 private:
  struct Feed;

  std::shared_ptr<Feed> feed_;
  Handle thread_;
  // A second hold on the pipe, to count what was left in it.
  Handle unread_;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_INPUT_RELAY_H_
