#ifndef BAILIFF_BASE_THREADS_POOL_H_
#define BAILIFF_BASE_THREADS_POOL_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"

namespace bailiff {

// Runs tasks on threads that start when first needed and are then kept.
class ThreadPool {
 public:
  explicit ThreadPool(size_t max_threads);
  // Waits for every task.
  ~ThreadPool();

  // The caller bounds the queue. Tasks that name the same `strand` run one at a
  // time, in order. Fails if no thread can be had.
  absl::Status Submit(std::function<void()> work, std::string strand = "");

  // Before the end, in place of waiting: drops the tasks that have not started,
  // and leaves the others to finish alone.
  void Abandon();

 private:
  struct Queue;

  const size_t max_threads_;
  const std::shared_ptr<Queue> queue_;
  std::vector<std::thread> threads_;
};

}  // namespace bailiff

#endif  // BAILIFF_BASE_THREADS_POOL_H_
