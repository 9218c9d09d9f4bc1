#ifndef BAILIFF_RUNNER_ENGINE_RUN_CLOCK_H_
#define BAILIFF_RUNNER_ENGINE_RUN_CLOCK_H_

#include <functional>
#include <mutex>
#include <utility>

#include "absl/time/time.h"
#include "base/clock.h"

namespace bailiff {

// Counts the time that a run has spent waiting for the host's approvals, which
// its time limit leaves out. Safe to share between threads.
class RunClock {
 public:
  // Pauses may overlap.
  void Pause() {
    const std::lock_guard lock(mutex_);
    if (pauses_++ == 0) paused_at_ = SteadyNow();
  }

  void Resume() {
    const std::lock_guard lock(mutex_);
    if (--pauses_ > 0) return;
    paused_for_ += SteadyNow() - paused_at_;
    if (on_resume_) on_resume_();
  }

  // Infinite during a pause.
  absl::Duration paused_for() const {
    const std::lock_guard lock(mutex_);
    return pauses_ > 0 ? absl::InfiniteDuration() : paused_for_;
  }

  void OnResume(std::function<void()> on_resume) {
    const std::lock_guard lock(mutex_);
    on_resume_ = std::move(on_resume);
  }

 private:
  mutable std::mutex mutex_;
  int pauses_ = 0;
  absl::Time paused_at_;
  absl::Duration paused_for_;
  std::function<void()> on_resume_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_RUN_CLOCK_H_
