#include "serve/worker_pool.h"

#include <algorithm>
#include <utility>

#include "base/thread.h"

namespace bailiff::serve {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Submit(std::function<void()> work, std::string strand) {
  std::unique_lock lock(mutex_);
  if (queue_.size() >= idle_ && threads_.size() < max_threads_) {
    absl::StatusOr<std::thread> thread = StartThread([this] { Work(); });
    if (thread.ok()) threads_.push_back(*std::move(thread));
  }
  if (threads_.empty()) {
    lock.unlock();
    return work();
  }
  queue_.push_back({std::move(work), std::move(strand)});
  lock.unlock();
  wake_.notify_one();
}

void WorkerPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    const auto next = std::ranges::find_if(queue_, [this](const Task& task) {
      return !busy_strands_.contains(task.strand);
    });
    if (next == queue_.end()) {
      // What is left is for the threads that hold its strands.
      if (closing_) return;
      ++idle_;
      wake_.wait(lock);
      --idle_;
      continue;
    }
    Task task = std::move(*next);
    queue_.erase(next);
    if (!task.strand.empty()) busy_strands_.insert(task.strand);
    // This thread may have freed a strand, and taken other work.
    if (!queue_.empty()) wake_.notify_one();
    lock.unlock();
    std::exchange(task.work, nullptr)();
    lock.lock();
    busy_strands_.erase(task.strand);
  }
}

}  // namespace bailiff::serve
