#ifndef BAILIFF_SERVE_STDIO_CHANNEL_H_
#define BAILIFF_SERVE_STDIO_CHANNEL_H_

#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"

namespace bailiff::serve {

// Two borrowed descriptors, with waits that can be broken off. Their modes are
// left alone, since other processes may share them.
class Channel {
 public:
  Channel(Handle::Native input, Handle::Native output, Pipe alarm)
      : input_(input), output_(output), alarm_(std::move(alarm)) {}

  // Returns 0 at the end, on an error, and after `Break`.
  size_t Read(std::span<char> buffer);

  // From any thread, and never mixed with another's bytes. After `Break` it
  // writes only what needs no waiting. One failure breaks the channel and ends
  // all writing. The program must have dealt with SIGPIPE.
  absl::Status Write(absl::string_view bytes);

  // Ends every wait, now and later.
  void Break();

  // Returns after `Break`, or once nobody can read the output.
  void AwaitBreak();

  // The first write's error that was not for `Break` or a reader who left.
  absl::Status failure();

 private:
  absl::Status WriteLocked(absl::string_view bytes);

  const Handle::Native input_;
  const Handle::Native output_;
  // Readable after `Break`.
  const Pipe alarm_;
  std::atomic<bool> broken_ = false;
  std::mutex write_mutex_;
  absl::Status write_status_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_STDIO_CHANNEL_H_
