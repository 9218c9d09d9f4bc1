#ifndef BAILIFF_SANDBOX_LINUX_WIRE_EAGER_POLL_H_
#define BAILIFF_SANDBOX_LINUX_WIRE_EAGER_POLL_H_

#include <poll.h>

#include <span>
#include <string>

#include "absl/time/time.h"

namespace bailiff {

// Waking a thread on an idle processor takes longer than the host needs to
// answer a notice. So while questions follow each other closely, both ends
// wait without sleeping, unless other work wants the processor.
class EagerPoll {
 public:
  // Call it for each question.
  void Note();

  // Whether a source has become ready. If not, the caller is to sleep.
  bool Await(std::span<pollfd> sources) const;

 private:
  absl::Time last_ = absl::InfinitePast();
  absl::Time eager_until_ = absl::InfinitePast();
  absl::Time counted_ = absl::InfinitePast();
  absl::Time had_room_ = absl::InfinitePast();
};

// Whether, by this text of /proc/loadavg, no thread waits for a processor.
bool LeavesRoom(const std::string& load, unsigned processors);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_WIRE_EAGER_POLL_H_
