#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_NOTICES_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_NOTICES_H_

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

// Which changes the host wants to hear of beforehand, so that it can keep what
// they would lose. Safe to share between threads.
class WantedNotices {
 public:
  void Start() { started_ = true; }
  bool started() const { return started_; }
  bool Include(absl::string_view path) const;

  void LeaveOut(const std::string& folder);
  void LeaveNothingOut();

 private:
  std::atomic<bool> started_ = false;
  mutable std::mutex mutex_;
  std::set<std::string, std::less<>> left_out_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_NOTICES_H_
