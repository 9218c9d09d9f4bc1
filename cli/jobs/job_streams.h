#ifndef BAILIFF_CLI_JOBS_JOB_STREAMS_H_
#define BAILIFF_CLI_JOBS_JOB_STREAMS_H_

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/jobs.h"

namespace bailiff::cli {

// Hands on the output from where `from` points: until the job ends if
// `follow`, and else as much as there is now.
absl::Status CopyOutput(
    Jobs& jobs, v1::ReadOutputRequest from, bool follow,
    const std::function<absl::Status(const v1::ReadOutputResponse&)>& write,
    const std::stop_token& stop);

// Waits while the job has no room for it.
absl::Status SendInput(Jobs& jobs, const v1::WriteInputRequest& request,
                       const std::stop_token& stop);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_JOBS_JOB_STREAMS_H_
