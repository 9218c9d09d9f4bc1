#include "cli/jobs/job_streams.h"

#include <optional>

#include "absl/time/clock.h"
#include "base/status_macros.h"

namespace bailiff::cli {
namespace {

constexpr uint32_t kChunkBytes = 1 << 20;

}  // namespace

absl::Status CopyOutput(
    Jobs& jobs, v1::ReadOutputRequest from, bool follow,
    const std::function<absl::Status(const v1::ReadOutputResponse&)>& write,
    const std::stop_token& stop) {
  constexpr uint64_t kHourInMs = 3'600'000;
  from.set_max_bytes(kChunkBytes);
  if (follow) from.set_wait_ms(kHourInMs);
  std::optional<uint64_t> end;
  while (!stop.stop_requested()) {
    ASSIGN_OR_RETURN(const v1::ReadOutputResponse chunk,
                     jobs.ReadOutput(from, stop));
    RETURN_IF_ERROR(write(chunk));
    if (!end) end = chunk.total_bytes();
    const bool caught_up =
        chunk.next_offset() >= *end || chunk.next_offset() == chunk.offset();
    if (chunk.complete() || (caught_up && !follow)) return absl::OkStatus();
    from.clear_last_lines();
    from.set_offset(chunk.next_offset());
  }
  return absl::CancelledError("cancelled");
}

absl::Status SendInput(Jobs& jobs, const v1::WriteInputRequest& request,
                       const std::stop_token& stop) {
  while (true) {
    absl::Status status = jobs.WriteInput(request, stop).status();
    if (!absl::IsResourceExhausted(status) || stop.stop_requested())
      return status;
    absl::SleepFor(absl::Milliseconds(20));
  }
}

}  // namespace bailiff::cli
