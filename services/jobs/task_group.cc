#include "services/jobs/task_group.h"

#include <utility>

#include "base/thread.h"

namespace bailiff::jobs {

TaskGroup::Visit::Visit(TaskGroup& group, const std::stop_token& caller)
    : group_(group),
      on_caller_(caller, [this] { source_.request_stop(); }),
      on_group_(group.shutdown_.get_token(),
                [this] { source_.request_stop(); }) {
  const std::lock_guard lock(group_.mutex_);
  ++group_.visits_;
}

TaskGroup::Visit::~Visit() {
  const std::lock_guard lock(group_.mutex_);
  --group_.visits_;
  group_.idle_.notify_all();
}

absl::Status TaskGroup::Spawn(
    std::function<void(const std::stop_token&)> task) {
  const std::lock_guard lock(mutex_);
  const auto place = running_.emplace(running_.end());
  absl::StatusOr<std::thread> thread =
      StartThread([this, place, task = std::move(task)]() mutable {
        task(shutdown_.get_token());
        task = nullptr;
        const std::lock_guard ending(mutex_);
        if (last_ended_.joinable()) last_ended_.join();
        last_ended_ = std::move(*place);
        running_.erase(place);
        idle_.notify_all();
      });
  if (!thread.ok()) {
    running_.erase(place);
    return thread.status();
  }
  *place = *std::move(thread);
  return absl::OkStatus();
}

void TaskGroup::Shutdown() {
  shutdown_.request_stop();
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return visits_ == 0 && running_.empty(); });
  if (last_ended_.joinable()) last_ended_.join();
}

}  // namespace bailiff::jobs
