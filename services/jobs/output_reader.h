#ifndef BAILIFF_SERVICES_JOBS_OUTPUT_READER_H_
#define BAILIFF_SERVICES_JOBS_OUTPUT_READER_H_

#include <cstdint>
#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bailiff/v1/job.pb.h"
#include "services/jobs/stored_output.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {

// Gives the output once it has reached a milestone or ended, or at a deadline.
using OutputSource =
    std::function<absl::StatusOr<StoredOutput>(const Milestone&, absl::Time)>;

// `tracker` must outlive it.
OutputSource OutputOfJob(Tracker& tracker, v1::JobRecord record,
                         std::stop_token stop);

absl::StatusOr<v1::ReadOutputResponse> ReadChunk(
    const OutputSource& source, const v1::ReadOutputRequest& request,
    const std::stop_token& stop);

absl::StatusOr<v1::TailResponse> ReadLastLines(const OutputSource& source,
                                               const v1::TailRequest& request);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_OUTPUT_READER_H_
