#ifndef BAILIFF_SANDBOX_LINUX_OUTPUT_READER_H_
#define BAILIFF_SANDBOX_LINUX_OUTPUT_READER_H_

#include <poll.h>

#include <array>
#include <optional>
#include <string>

#include "base/handle.h"
#include "sandbox/sandbox.h"

namespace bailiff {

// Reads a command's two output streams, in turn so that neither starves.
class OutputReader {
 public:
  absl::Status Attach(v1::Stream stream, Handle source);

  pollfd Waiting(v1::Stream stream) const;

  // Reads from one stream that has something, without waiting. Once `draining`,
  // an empty pipe is closed: a stranger may hold its other end for ever.
  std::optional<Sandbox::Output> Read(bool draining);

  // Marks what the pipes hold now, which others may keep adding to.
  void Mark();
  // Empty once all of that has been read.
  std::optional<Sandbox::Output> ReadMarked();

 private:
  void Grow();
  size_t Gather(const Handle& source, size_t used);

  std::array<Handle, 2> sources_;
  std::array<size_t, 2> marked_{};
  size_t next_ = 0;
  std::string buffer_;
  size_t capacity_ = 0;
  uint64_t total_ = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_OUTPUT_READER_H_
