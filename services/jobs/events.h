#ifndef BAILIFF_SERVICES_JOBS_EVENTS_H_
#define BAILIFF_SERVICES_JOBS_EVENTS_H_

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "bailiff/jobs.h"
#include "base/threads/call_registry.h"
#include "services/jobs/event_log.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {

// Turns what happens to jobs into events, and hands those to subscribers. Each
// followed job and each subscriber has a thread, which sleeps while idle.
class Events {
 public:
  Events(Tracker& tracker, CallRegistry& calls, absl::Duration listener_timeout)
      : tracker_(tracker), calls_(calls), listener_timeout_(listener_timeout) {}

  // Logs the job's events from its start, unless the log has them.
  void Follow(const v1::JobRecord& record);

  absl::StatusOr<std::unique_ptr<Subscription>> Subscribe(
      const v1::SubscribeRequest& request, JobListener listener);

 private:
  absl::Status Watch(v1::JobRecord record, const std::stop_token& stop);
  // Returns how much of the stream is logged now.
  uint64_t LogOutput(const std::string& id, v1::Stream stream, uint64_t logged,
                     uint64_t total);
  absl::Status Deliver(uint64_t after, const std::string& id,
                       const std::shared_ptr<JobListener>& listener,
                       const std::stop_token& stop);

  Tracker& tracker_;
  CallRegistry& calls_;
  const absl::Duration listener_timeout_;
  EventLog log_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_EVENTS_H_
