#ifndef BAILIFF_CLI_JOBS_ATTACH_H_
#define BAILIFF_CLI_JOBS_ATTACH_H_

#include "absl/status/statusor.h"
#include "bailiff/v1/request.pb.h"
#include "cli/runner_flags.h"

namespace bailiff::cli {

// `run --pty`: a terminal job that ends with this program, attached from its
// start. Returns the exit status.
absl::StatusOr<int> RunInTerminal(const RunnerFlags& where,
                                  const v1::RunRequest& run);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_JOBS_ATTACH_H_
