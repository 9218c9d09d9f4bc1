#ifndef BAILIFF_SANDBOX_NET_INSPECT_COMPRESSION_H_
#define BAILIFF_SANDBOX_NET_INSPECT_COMPRESSION_H_

#include <zlib.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::net {

// Opens a body in gzip or zlib's format, and wraps it again in the same. It
// compresses nothing, since the size would tell whether a guess is in the text.
class Rewrapper {
 public:
  explicit Rewrapper(bool gzip);
  Rewrapper(const Rewrapper&) = delete;
  Rewrapper& operator=(const Rewrapper&) = delete;
  ~Rewrapper();

  // Gives a bounded part of the content, however much `more` holds.
  absl::StatusOr<std::string> Open(absl::string_view more);
  // Whether `Open` would give more without being given more.
  bool has_more() const { return has_more_; }
  // Whether what it was given is a whole stream, or nothing.
  bool is_whole() const { return is_whole_; }

  std::string Wrap(absl::string_view content, bool last);

 private:
  z_stream opening_{};
  z_stream wrapping_{};
  std::string unread_;
  bool ready_;
  bool has_more_ = false;
  bool is_whole_ = true;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_COMPRESSION_H_
