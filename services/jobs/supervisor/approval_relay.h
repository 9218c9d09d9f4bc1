#ifndef BAILIFF_SERVICES_JOBS_SUPERVISOR_APPROVAL_RELAY_H_
#define BAILIFF_SERVICES_JOBS_SUPERVISOR_APPROVAL_RELAY_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "bailiff/v1/result.pb.h"
#include "services/jobs/live/channel.h"

namespace bailiff::supervisor {

// Carries a detached job's ASKs, one at a time, to the host that attached last
// and is still there. Safe to share between threads.
class ApprovalRelay {
 public:
  void AddHost(jobs::Channel channel);

  // False if no host is attached.
  bool Ask(const v1::ApprovalRequest& request, const std::stop_token& stop);

  // The engine takes every "no" for a host's. This corrects those that were
  // not.
  void MarkUnasked(v1::RunResult& result);

 private:
  // These need `mutex_`.
  void ForgetGoneHosts();
  void NoteUnasked(const v1::Violation& attempt);

  std::mutex mutex_;
  std::condition_variable_any turn_ended_;
  bool asking_ = false;
  uint64_t questions_ = 0;
  std::vector<std::shared_ptr<jobs::Channel>> hosts_;
  std::set<std::string> unasked_subjects_;
};

}  // namespace bailiff::supervisor

#endif  // BAILIFF_SERVICES_JOBS_SUPERVISOR_APPROVAL_RELAY_H_
