#ifndef BAILIFF_SERVICES_JOBS_STARTER_H_
#define BAILIFF_SERVICES_JOBS_STARTER_H_

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/threads/call_registry.h"
#include "services/jobs/attendant.h"
#include "services/jobs/events.h"
#include "services/jobs/options.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {

absl::Status PortIsAnotherJobs(uint32_t port, absl::string_view holder);

// Starts jobs, in three steps. A keeper is made ready, the job is recorded, and
// only then is the keeper told to go. So whenever a crash comes, a job that has
// run has a record, and a record that no keeper answers for is lost, not late.
class Starter {
 public:
  Starter(const Jobs::Options& options, Tracker& tracker, CallRegistry& calls,
          Events& events, Attendant& attendant)
      : options_(options),
        tracker_(tracker),
        calls_(calls),
        events_(events),
        attendant_(attendant) {}

  // These need an engine.
  absl::StatusOr<v1::StartJobResponse> Start(const v1::StartJobRequest& request,
                                             const std::stop_token& stop);
  std::vector<uint32_t> SiblingPorts();

 private:
  const Scope& scope() const { return options_.engine->scope(); }
  std::string PortGroup() const;
  void ReportUnpublishedPorts(const v1::Plan& plan, const v1::Job& job);
  Assignment Assign(const v1::StartJobRequest& request, const PlannedRun& run,
                    const v1::Job& job);

  // Each of these returns the record that the store holds, which is an earlier
  // job's if that took the request id first.
  absl::StatusOr<v1::JobRecord> Record(const v1::JobRecord& record,
                                       const std::stop_token& stop);
  absl::StatusOr<v1::JobRecord> StartAttached(const v1::JobRecord& record,
                                              Assignment assignment,
                                              const std::stop_token& stop);
  absl::StatusOr<v1::JobRecord> StartDetached(const v1::JobRecord& record,
                                              Assignment assignment,
                                              const std::stop_token& stop);

  absl::StatusOr<v1::StartJobResponse> Replay(
      const v1::StartJobRequest& request, v1::JobRecord record,
      const std::stop_token& stop);
  absl::StatusOr<v1::Job> AwaitStart(const v1::StartJobRequest& request,
                                     v1::JobRecord record,
                                     const std::stop_token& stop);

  const Jobs::Options& options_;
  Tracker& tracker_;
  CallRegistry& calls_;
  Events& events_;
  Attendant& attendant_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_STARTER_H_
