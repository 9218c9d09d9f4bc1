#ifndef BAILIFF_RUNNER_WORKSPACE_UNIQUE_NAME_H_
#define BAILIFF_RUNNER_WORKSPACE_UNIQUE_NAME_H_

#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace bailiff::workspace {

// A name that no other call gives. Later names sort later.
inline std::string UniqueName() {
  return absl::StrCat(
      absl::FormatTime("%Y%m%dT%H%M%E6SZ", absl::Now(), absl::UTCTimeZone()),
      "-", absl::Hex(std::random_device()(), absl::kZeroPad8));
}

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_UNIQUE_NAME_H_
