#ifndef BAILIFF_SERVE_WORKER_POOL_H_
#define BAILIFF_SERVE_WORKER_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace bailiff::serve {

// Runs tasks on threads that start when first needed and are then kept.
class WorkerPool {
 public:
  explicit WorkerPool(size_t max_threads) : max_threads_(max_threads) {}
  // Waits for every task.
  ~WorkerPool();

  // The caller bounds the queue. Tasks that name the same `strand` run one at a
  // time, in order. If no thread can be had, it does the work itself.
  void Submit(std::function<void()> work, std::string strand = "");

 private:
  struct Task {
    std::function<void()> work;
    std::string strand;
  };

  void Work();

  const size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> queue_;
  absl::flat_hash_set<std::string> busy_strands_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool closing_ = false;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_WORKER_POOL_H_
