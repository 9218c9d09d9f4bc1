#ifndef BAILIFF_BASE_CLOCK_H_
#define BAILIFF_BASE_CLOCK_H_

#include <chrono>
#include <cstdint>

#include "absl/time/time.h"

namespace bailiff {

// For deadlines: it does not jump when somebody sets the date. It is no date
// itself, so compare it only with itself.
inline absl::Time SteadyNow() {
  return absl::UnixEpoch() +
         absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

// A limit from a policy or a request, however large.
inline absl::Duration LimitInMilliseconds(uint64_t milliseconds) {
  constexpr uint64_t kCentury = uint64_t{100} * 365 * 24 * 3600 * 1000;
  return milliseconds > kCentury
             ? absl::InfiniteDuration()
             : absl::Milliseconds(static_cast<int64_t>(milliseconds));
}

}  // namespace bailiff

#endif  // BAILIFF_BASE_CLOCK_H_
