#include "cli/jobs/job_streams.h"

#include <algorithm>
#include <optional>

#include "absl/time/clock.h"
#include "base/status_macros.h"

namespace bailiff::cli {
namespace {

constexpr uint32_t kChunkBytes = 1 << 20;

}  // namespace

absl::StatusOr<uint64_t> StartOfLastLines(Jobs& jobs, const std::string& job_id,
                                          v1::Stream stream, uint64_t lines) {
  v1::ReadOutputRequest request;
  request.set_job_id(job_id);
  request.set_stream(stream);
  request.set_max_bytes(1);
  ASSIGN_OR_RETURN(const v1::ReadOutputResponse first,
                   jobs.ReadOutput(request));
  if (lines == 0 || first.total_bytes() == 0) return first.total_bytes();
  // Backwards, from before the last byte: a newline there starts no line.
  for (uint64_t end = first.total_bytes() - 1; end > 0;
       end = request.offset()) {
    request.set_max_bytes(std::min<uint64_t>(end, kChunkBytes));
    request.set_offset(end - request.max_bytes());
    ASSIGN_OR_RETURN(const v1::ReadOutputResponse chunk,
                     jobs.ReadOutput(request));
    for (size_t at = chunk.data().size(); at > 0; --at) {
      if (chunk.data()[at - 1] == '\n' && --lines == 0) {
        return request.offset() + at;
      }
    }
  }
  return 0;
}

absl::Status CopyOutput(
    Jobs& jobs, v1::ReadOutputRequest from, bool follow,
    const std::function<absl::Status(absl::string_view)>& write,
    const std::stop_token& stop) {
  constexpr uint64_t kHourInMs = 3'600'000;
  from.set_max_bytes(kChunkBytes);
  if (follow) from.set_wait_ms(kHourInMs);
  std::optional<uint64_t> end;
  while (!stop.stop_requested()) {
    ASSIGN_OR_RETURN(const v1::ReadOutputResponse chunk,
                     jobs.ReadOutput(from, stop));
    RETURN_IF_ERROR(write(from.text() ? chunk.text() : chunk.data()));
    if (!end) end = chunk.total_bytes();
    const bool caught_up =
        chunk.next_offset() >= *end || chunk.next_offset() == from.offset();
    if (chunk.complete() || (caught_up && !follow)) return absl::OkStatus();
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
