#include "services/residents/attachments.h"

#include <utility>

#include "absl/time/clock.h"
#include "services/jobs/live/supervisor_process.h"

namespace bailiff::residents {

Attachments::~Attachments() {
  const absl::Time deadline = absl::Now() + jobs::kSupervisorReadyTime;
  jobs::Call nothing;
  for (jobs::Channel& supervisor : supervisors_) {
    supervisor.Send(nothing, deadline).IgnoreError();
  }
  for (jobs::Channel& supervisor : supervisors_) {
    supervisor.Receive(nothing, deadline).IgnoreError();
  }
}

void Attachments::Add(jobs::Channel supervisor) {
  const std::lock_guard lock(mutex_);
  std::erase_if(supervisors_,
                [](const jobs::Channel& old) { return old.PeerHasGone(); });
  supervisors_.push_back(std::move(supervisor));
}

}  // namespace bailiff::residents
