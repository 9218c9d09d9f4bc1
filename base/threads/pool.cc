#include "base/threads/pool.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/thread.h"

namespace bailiff {

// Abandoned threads keep it alive.
struct ThreadPool::Queue {
  struct Task {
    std::function<void()> work;
    std::string strand;
  };

  void Work() {
    std::unique_lock lock(mutex);
    while (true) {
      const auto next = std::ranges::find_if(tasks, [this](const Task& task) {
        return !busy_strands.contains(task.strand);
      });
      if (next == tasks.end()) {
        // What is left is for the threads that hold its strands.
        if (closing) return;
        ++idle;
        wake.wait(lock);
        --idle;
        continue;
      }
      Task task = std::move(*next);
      tasks.erase(next);
      if (!task.strand.empty()) busy_strands.insert(task.strand);
      // This thread may have freed a strand, and taken other work.
      if (!tasks.empty()) wake.notify_one();
      lock.unlock();
      std::exchange(task.work, nullptr)();
      lock.lock();
      busy_strands.erase(task.strand);
    }
  }

  std::mutex mutex;
  std::condition_variable wake;
  std::deque<Task> tasks;
  absl::flat_hash_set<std::string> busy_strands;
  size_t idle = 0;
  bool closing = false;
};

ThreadPool::ThreadPool(size_t max_threads)
    : max_threads_(max_threads), queue_(std::make_shared<Queue>()) {}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(queue_->mutex);
    queue_->closing = true;
  }
  queue_->wake.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

absl::Status ThreadPool::Submit(std::function<void()> work,
                                std::string strand) {
  std::unique_lock lock(queue_->mutex);
  if (queue_->tasks.size() >= queue_->idle && threads_.size() < max_threads_) {
    absl::StatusOr<std::thread> thread =
        StartThread([queue = queue_] { queue->Work(); });
    if (!thread.ok() && threads_.empty()) return thread.status();
    if (thread.ok()) threads_.push_back(*std::move(thread));
  }
  queue_->tasks.push_back({std::move(work), std::move(strand)});
  lock.unlock();
  queue_->wake.notify_one();
  return absl::OkStatus();
}

void ThreadPool::Abandon() {
  const std::lock_guard lock(queue_->mutex);
  queue_->tasks.clear();
  for (std::thread& thread : threads_) thread.detach();
  threads_.clear();
}

}  // namespace bailiff
