#ifndef BAILIFF_RUNNER_WORKSPACE_UNIQUE_NAME_H_
#define BAILIFF_RUNNER_WORKSPACE_UNIQUE_NAME_H_

#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace bailiff::workspace {

inline constexpr char kTimeInName[] = "%Y%m%dT%H%M%E6SZ";

// A name that no other call gives. Later names sort later.
inline std::string UniqueName() {
  return absl::StrCat(
      absl::FormatTime(kTimeInName, absl::Now(), absl::UTCTimeZone()), "-",
      absl::Hex(std::random_device()(), absl::kZeroPad8));
}

// When `UniqueName` gave it, or the infinite past.
inline absl::Time TimeOfName(absl::string_view name) {
  absl::Time time;
  return absl::ParseTime(kTimeInName, name.substr(0, name.find('-')), &time,
                         nullptr)
             ? time
             : absl::InfinitePast();
}

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_UNIQUE_NAME_H_
