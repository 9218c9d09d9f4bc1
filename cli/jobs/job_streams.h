#ifndef BAILIFF_CLI_JOBS_JOB_STREAMS_H_
#define BAILIFF_CLI_JOBS_JOB_STREAMS_H_

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/jobs.h"

namespace bailiff::cli {

// The offset at which the stream's last `lines` lines begin.
absl::StatusOr<uint64_t> StartOfLastLines(Jobs& jobs, const std::string& job_id,
                                          v1::Stream stream, uint64_t lines);

// Hands on the output from where `from` points: until the job ends if
// `follow`, and else as much as there is now.
absl::Status CopyOutput(
    Jobs& jobs, v1::ReadOutputRequest from, bool follow,
    const std::function<absl::Status(absl::string_view)>& write,
    const std::stop_token& stop);

// Waits while the job has no room for it.
absl::Status SendInput(Jobs& jobs, const v1::WriteInputRequest& request,
                       const std::stop_token& stop);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_JOBS_JOB_STREAMS_H_
