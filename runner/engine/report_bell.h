#ifndef BAILIFF_RUNNER_ENGINE_REPORT_BELL_H_
#define BAILIFF_RUNNER_ENGINE_REPORT_BELL_H_

#include <functional>
#include <mutex>
#include <utility>

namespace bailiff {

// Lets another thread ask a run whose processes linger for a report.
class ReportBell {
 public:
  void Ring() {
    const std::lock_guard lock(mutex_);
    rung_ = true;
    if (wake_) wake_();
  }

  // These two are for the run.
  bool TakeRing() {
    const std::lock_guard lock(mutex_);
    return std::exchange(rung_, false);
  }
  void OnRing(std::function<void()> wake) {
    const std::lock_guard lock(mutex_);
    wake_ = std::move(wake);
  }

 private:
  std::mutex mutex_;
  bool rung_ = false;
  std::function<void()> wake_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_REPORT_BELL_H_
