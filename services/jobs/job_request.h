#ifndef BAILIFF_SERVICES_JOBS_JOB_REQUEST_H_
#define BAILIFF_SERVICES_JOBS_JOB_REQUEST_H_

// What is checked in a request for a job, and what is kept of it.

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/plan.h"
#include "bailiff/v1/job.pb.h"
#include "policy/scope/scope.h"

namespace bailiff::jobs {

// For a label or a request id.
absl::Status CheckName(absl::string_view field, absl::string_view value);

// With the defaults filled in.
absl::StatusOr<v1::TerminalSize> CompleteSize(v1::TerminalSize size);

// It is stored, so it leaves out the values of variables and the input: a
// digest of a short secret gives the secret away.
std::string RequestDigest(const v1::StartJobRequest& request,
                          const std::string& workspace);

// A new job, with a new id.
absl::StatusOr<v1::Job> DescribeJob(const v1::StartJobRequest& request,
                                    const PlannedRun& run,
                                    const std::string& workspace);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_JOB_REQUEST_H_
