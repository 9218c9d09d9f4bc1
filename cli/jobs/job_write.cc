#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/handle.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/job_streams.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kJobWriteFooter[] =
    R"(The job must have been started with --stdin or --pty.

Example:
  echo yes | bailiff job write "$id" --close)";

// One request id covers one write, so the input has to fit in one.
absl::StatusOr<std::string> ReadWholeInput() {
  constexpr size_t kLargestWrite = 1 << 20;
  ASSIGN_OR_RETURN(const Handle input, Handle::Duplicate(kStdin));
  absl::StatusOr<std::string> bytes = ReadToEnd(input, kLargestWrite);
  if (!absl::IsResourceExhausted(bytes.status())) return bytes;
  return absl::InvalidArgumentError(
      "with --request-id, the input can be at most 1 MiB");
}

absl::Status ForwardInput(Jobs& jobs, v1::WriteInputRequest request) {
  std::vector<char> buffer(64 << 10);
  while (true) {
    ASSIGN_OR_RETURN(const size_t count, ReadSome(kStdin, buffer));
    if (count == 0) return absl::OkStatus();
    request.set_data(buffer.data(), count);
    RETURN_IF_ERROR(SendInput(jobs, request, {}));
  }
}

}  // namespace

absl::StatusOr<int> JobWriteCommand(Flags& flags) {
  JobFlags job(flags, kJobWriteFooter);
  bool close = false;
  std::optional<std::string> request_id;
  flags.Switch("--close", "Then end the job's input", close);
  flags.Text({"--request-id", "KEY",
              "Write at most once for KEY, however often asked"},
             request_id);
  RETURN_IF_ERROR(flags.Parse());
  if (request_id == "")
    return flags.UsageError("--request-id: its value is empty");
  // A wrong id is reported before anyone types.
  RETURN_IF_ERROR(
      job.jobs().GetJob(job.NewRequest<v1::GetJobRequest>()).status());

  auto request = job.NewRequest<v1::WriteInputRequest>();
  if (request_id) {
    request.set_request_id(*request_id);
    ASSIGN_OR_RETURN(*request.mutable_data(), ReadWholeInput());
  } else {
    RETURN_IF_ERROR(ForwardInput(job.jobs(), request));
    if (!close) return 0;
  }
  request.set_close(close);
  RETURN_IF_ERROR(SendInput(job.jobs(), request, {}));
  return 0;
}

}  // namespace bailiff::cli
