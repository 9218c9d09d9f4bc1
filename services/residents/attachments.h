#ifndef BAILIFF_SERVICES_RESIDENTS_ATTACHMENTS_H_
#define BAILIFF_SERVICES_RESIDENTS_ATTACHMENTS_H_

#include <mutex>
#include <vector>

#include "runner/engine/engine.h"
#include "services/jobs/live/channel.h"

namespace bailiff::residents {

// The residents that end with one runner. Each watches the channel on which it
// was started, which the kernel closes however the host ends.
class Attachments {
 public:
  // `engine` must outlive this.
  explicit Attachments(Engine& engine) : engine_(engine) {}
  // Returns once they have ended.
  ~Attachments();

  absl::StatusOr<Handle> ShareTemp() { return engine_.ShareTemp(); }
  void Add(jobs::Channel supervisor);

 private:
  Engine& engine_;
  std::mutex mutex_;
  std::vector<jobs::Channel> supervisors_;
};

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_ATTACHMENTS_H_
