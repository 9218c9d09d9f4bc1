#ifndef BAILIFF_SERVICES_JOBS_LIVE_WAITING_H_
#define BAILIFF_SERVICES_JOBS_LIVE_WAITING_H_

// Every wait here ends at a deadline or when a token asks, and none polls
// but that for room in a pipe on Windows.

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/handle.h"

namespace bailiff::jobs {

inline absl::Time MillisecondsFromNow(uint64_t milliseconds) {
  return absl::Now() +
         absl::Milliseconds(static_cast<int64_t>(std::min<uint64_t>(
             milliseconds, std::numeric_limits<int64_t>::max())));
}

// Cancelled or DeadlineExceeded, for a wait that was not satisfied.
inline absl::Status WaitError(const std::stop_token& stop) {
  return stop.stop_requested()
             ? absl::CancelledError("the call was cancelled")
             : absl::DeadlineExceededError("no answer came in time");
}

inline absl::Status PeerGone() {
  return absl::UnavailableError("the other end has gone");
}

template <typename Predicate>
absl::Status WaitUntil(std::condition_variable_any& changed,
                       std::unique_lock<std::mutex>& lock, absl::Time deadline,
                       const std::stop_token& stop, Predicate satisfied) {
  // A century does not overflow the clock's count of nanoseconds.
  const absl::Duration left = std::clamp(
      deadline - absl::Now(), absl::ZeroDuration(), absl::Hours(24 * 36500));
  return changed.wait_for(lock, stop, absl::ToChronoNanoseconds(left),
                          std::move(satisfied))
             ? absl::OkStatus()
             : WaitError(stop);
}

// Fails only if it is cancelled.
inline absl::Status Pause(absl::Time until, const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  WaitUntil(never, lock, until, stop, [] { return false; }).IgnoreError();
  return stop.stop_requested() ? WaitError(stop) : absl::OkStatus();
}

// A descriptor that any thread can make readable.
class Doorbell {
 public:
  static absl::StatusOr<Doorbell> Create();

  void Ring() const;
  void Clear() const;
  Handle::Native native() const { return handle_.get(); }

 private:
  explicit Doorbell(Handle handle) : handle_(std::move(handle)) {}

  Handle handle_;
};

enum class Readiness : uint8_t { kRead, kWrite };

// Unavailable if the other end has gone and the descriptor is not ready.
absl::Status AwaitReady(Handle::Native handle, Readiness readiness,
                        absl::Time deadline, const std::stop_token& stop);

// Waits until some are readable or closed, and says which.
std::vector<bool> AwaitAnyReadable(const std::vector<Handle::Native>& handles);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_WAITING_H_
