#ifndef BAILIFF_SANDBOX_NET_WORKERS_H_
#define BAILIFF_SANDBOX_NET_WORKERS_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>

#include "absl/status/status.h"

namespace bailiff::net {

// Runs calls that may block for long, on threads that exist only meanwhile.
class Workers {
 public:
  using Task = std::function<void(std::stop_token)>;

  explicit Workers(size_t max_threads);
  // Drops the tasks that wait, and tells the others to stop. It never waits.
  ~Workers();

  absl::Status Run(Task task);

 private:
  struct Shared;

  size_t max_threads_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_WORKERS_H_
