#ifndef BAILIFF_SERVICES_JOBS_ATTENDANT_H_
#define BAILIFF_SERVICES_JOBS_ATTENDANT_H_

#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "bailiff/runner.h"
#include "bailiff/v1/job.pb.h"
#include "base/threads/call_registry.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {

// Puts detached jobs' ASKs to this host's approval callback.
class Attendant {
 public:
  Attendant(Tracker& tracker, CallRegistry& calls,
            const ApprovalCallback& approve)
      : tracker_(tracker), calls_(calls), approve_(approve) {}

  // From its return until the job or the runner ends, the job's questions come
  // here, unless a host attaches later. If it fails, they are refused.
  void Attach(const v1::Job& job, const std::stop_token& stop);

 private:
  void Detach(const std::string& id);

  Tracker& tracker_;
  CallRegistry& calls_;
  const ApprovalCallback& approve_;
  std::mutex mutex_;
  std::set<std::string> attached_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_ATTENDANT_H_
