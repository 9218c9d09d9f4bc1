#ifndef BAILIFF_BASE_FS_UNPRIVILEGED_H_
#define BAILIFF_BASE_FS_UNPRIVILEGED_H_

#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"

namespace bailiff::fs {

// Commands have no privileges even where the host is root. While this lives,
// this thread has none either.
class Unprivileged {
 public:
  static absl::StatusOr<Unprivileged> Become();
  Unprivileged(Unprivileged&& other) noexcept
      : dropped_(std::exchange(other.dropped_, 0)) {}
  ~Unprivileged();

 private:
  explicit Unprivileged(uint64_t dropped) : dropped_(dropped) {}

  uint64_t dropped_;
};

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_UNPRIVILEGED_H_
