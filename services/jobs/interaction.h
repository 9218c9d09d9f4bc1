#ifndef BAILIFF_SERVICES_JOBS_INTERACTION_H_
#define BAILIFF_SERVICES_JOBS_INTERACTION_H_

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {

inline bool TypesAnything(const v1::InteractRequest& request) {
  return !request.text().empty() || !request.keys().empty();
}

// What can be told without the job.
absl::Status CheckInteraction(const v1::InteractRequest& request);

// Types, waits, and looks. The request has been checked.
absl::StatusOr<v1::InteractResponse> Interact(
    Tracker& tracker, v1::JobRecord record, const v1::InteractRequest& request,
    const std::stop_token& stop);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_INTERACTION_H_
