#ifndef BAILIFF_SERVICES_JOBS_OUTPUT_READER_H_
#define BAILIFF_SERVICES_JOBS_OUTPUT_READER_H_

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {

absl::StatusOr<v1::ReadOutputResponse> ReadChunk(
    Tracker& tracker, v1::JobRecord record,
    const v1::ReadOutputRequest& request, const std::stop_token& stop);

absl::StatusOr<v1::TailResponse> ReadLastLines(Tracker& tracker,
                                               v1::JobRecord record,
                                               const v1::TailRequest& request,
                                               const std::stop_token& stop);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_OUTPUT_READER_H_
