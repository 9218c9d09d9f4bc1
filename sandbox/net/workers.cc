#include "sandbox/net/workers.h"

#include <deque>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "sandbox/net/thread.h"

namespace bailiff::net {

struct Workers::Shared {
  // Null when the calling thread should end.
  Task Next() {
    const absl::MutexLock lock(&mutex);
    if (waiting.empty() || stop.stop_requested()) {
      --threads;
      return nullptr;
    }
    Task task = std::move(waiting.front());
    waiting.pop_front();
    return task;
  }

  std::stop_source stop;
  absl::Mutex mutex;
  std::deque<Task> waiting;
  size_t threads = 0;
};

Workers::Workers(size_t max_threads)
    : max_threads_(max_threads), shared_(std::make_shared<Shared>()) {}

Workers::~Workers() { shared_->stop.request_stop(); }

absl::Status Workers::Run(Task task) {
  const absl::MutexLock lock(&shared_->mutex);
  if (shared_->threads < max_threads_) {
    absl::Status started = StartThread([shared = shared_] {
      while (const Task next = shared->Next()) next(shared->stop.get_token());
    });
    if (!started.ok() && shared_->threads == 0) return started;
    if (started.ok()) ++shared_->threads;
  }
  shared_->waiting.push_back(std::move(task));
  return absl::OkStatus();
}

}  // namespace bailiff::net
