#ifndef BAILIFF_RUNNER_REDACT_COLOURS_H_
#define BAILIFF_RUNNER_REDACT_COLOURS_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace bailiff {

// Takes the sequences for colours out of a stream, and keeps them to be put
// back. Grep colours a part of a secret, and plain text joins the parts again.
class Colours {
 public:
  // Appends the rest to `plain`. What may be an unfinished sequence waits for
  // the next call, unless this is the `last`.
  void Split(absl::string_view bytes, bool last, std::string& plain);

  // Whether the first that are kept came before this byte of the plain text.
  bool StandAt(uint64_t offset) const {
    return !kept_.empty() && kept_.front().first == offset;
  }
  std::string Take();
  // Whether some of the last few that were taken did.
  bool StoodAt(uint64_t offset) const;

 private:
  std::deque<std::pair<uint64_t, std::string>> kept_;
  std::deque<uint64_t> taken_at_;
  uint64_t plain_bytes_ = 0;
  // Of the colours since the last plain byte.
  size_t run_bytes_ = 0;
  std::string unfinished_;
};

std::string WithoutColours(absl::string_view text);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_REDACT_COLOURS_H_
