#ifndef BAILIFF_SERVE_STDIO_CHANNEL_H_
#define BAILIFF_SERVE_STDIO_CHANNEL_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"

namespace bailiff::serve {

// Two borrowed descriptors, with waits that can be broken off. Their modes are
// left alone, since other processes may share them.
class Channel {
 public:
  static absl::StatusOr<std::unique_ptr<Channel>> Open(Handle::Native input,
                                                       Handle::Native output);
  virtual ~Channel() = default;

  // Returns 0 at the end, on an error, and after `Break`.
  virtual size_t Read(std::span<char> buffer) = 0;

  // From any thread, and never mixed with another's bytes. After `Break` it
  // writes only what needs no waiting. One failure breaks the channel and ends
  // all writing. The program must have dealt with SIGPIPE.
  absl::Status Write(absl::string_view bytes);

  // Ends every wait, now and later.
  virtual void Break() = 0;

  // Returns after `Break`, or once nobody can read the output.
  virtual void AwaitBreak() = 0;

  // The first write's error that was not for `Break` or a reader who left.
  absl::Status failure();

 private:
  // Cancelled for `Break` or a reader who left.
  virtual absl::Status WriteAlone(absl::string_view bytes) = 0;

  std::mutex write_mutex_;
  absl::Status write_status_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_STDIO_CHANNEL_H_
