#ifndef BAILIFF_RUNNER_PORTS_REFUSALS_H_
#define BAILIFF_RUNNER_PORTS_REFUSALS_H_

#include <cstdint>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff::ports {

v1::Violation NetworkViolation(absl::string_view host, uint16_t port,
                               v1::Refusal refusal);

// What one run's proxy has refused. Safe to share between threads.
class Refusals {
 public:
  // Returns what the command is shown.
  absl::Status Add(v1::Violation violation);

  // The first 100 distinct ones.
  std::vector<v1::Violation> all() const;
  std::vector<v1::Violation> Take();

 private:
  mutable std::mutex mutex_;
  std::vector<v1::Violation> violations_;
};

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_REFUSALS_H_
