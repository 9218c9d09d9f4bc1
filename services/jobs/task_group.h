#ifndef BAILIFF_SERVICES_JOBS_TASK_GROUP_H_
#define BAILIFF_SERVICES_JOBS_TASK_GROUP_H_

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>
#include <stop_token>
#include <thread>

#include "absl/status/status.h"

namespace bailiff::jobs {

// The calls and threads that a shutdown has to end. Safe to share.
class TaskGroup {
 public:
  // One call under way. Its token stops when the caller's does, or the group's.
  class Visit {
   public:
    Visit(TaskGroup& group, const std::stop_token& caller);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    std::stop_token stop() const { return source_.get_token(); }

   private:
    TaskGroup& group_;
    std::stop_source source_;
    std::stop_callback<std::function<void()>> on_caller_;
    std::stop_callback<std::function<void()>> on_group_;
  };

  // From within a visit or a task, so that `Shutdown` cannot miss it.
  absl::Status Spawn(std::function<void(const std::stop_token&)> task);

  void Shutdown();
  bool shutting_down() const { return shutdown_.stop_requested(); }

 private:
  std::stop_source shutdown_;
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t visits_ = 0;
  std::list<std::thread> running_;
  // Each task that ends joins the one that ended before it.
  std::thread last_ended_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_TASK_GROUP_H_
