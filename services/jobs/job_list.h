#ifndef BAILIFF_SERVICES_JOBS_JOB_LIST_H_
#define BAILIFF_SERVICES_JOBS_JOB_LIST_H_

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {

// Its cost follows the page and the live jobs, not the number of records.
absl::StatusOr<v1::ListJobsResponse> ListPage(
    Tracker& tracker, const v1::ListJobsRequest& request,
    const std::stop_token& stop);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_JOB_LIST_H_
