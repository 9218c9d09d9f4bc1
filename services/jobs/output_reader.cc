#include "services/jobs/output_reader.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/status_macros.h"
#include "runner/text/plain_text.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {
namespace {

constexpr uint64_t kDefaultChunkBytes = 64 << 10;
constexpr uint64_t kMaxChunkBytes = 1 << 20;
constexpr size_t kDefaultTailLines = 10;

absl::Status CheckStream(v1::Stream stream) {
  return v1::Stream_IsValid(stream)
             ? absl::OkStatus()
             : absl::InvalidArgumentError("stream must be STDOUT or STDERR");
}

uint64_t TotalOf(const v1::Job& job, v1::Stream stream) {
  return stream == v1::STDERR ? job.stderr_bytes() : job.stdout_bytes();
}

// Enough of what precedes `offset` to tell whether an escape sequence is open.
absl::StatusOr<std::string> ReadContext(Tracker& tracker, const v1::Job& job,
                                        v1::Stream stream, uint64_t offset) {
  const uint64_t size = std::min<uint64_t>(offset, kMaxEscapeBytes);
  return tracker.Read(job.id(), stream, offset - size, size);
}

}  // namespace

absl::StatusOr<v1::ReadOutputResponse> ReadChunk(
    Tracker& tracker, v1::JobRecord record,
    const v1::ReadOutputRequest& request, const std::stop_token& stop) {
  const v1::Stream stream = request.stream();
  const uint64_t offset = request.offset();
  RETURN_IF_ERROR(CheckStream(stream));
  ASSIGN_OR_RETURN(JobStatus status, tracker.Observe(record, stop));
  if (offset == TotalOf(status.job(), stream) && request.wait_ms() > 0) {
    Milestone more;
    stream == v1::STDERR ? more.set_stderr_beyond(offset)
                         : more.set_stdout_beyond(offset);
    ASSIGN_OR_RETURN(
        status, tracker.Await(record, more,
                              MillisecondsFromNow(request.wait_ms()), stop));
  }
  const v1::Job& job = status.job();
  const uint64_t total = TotalOf(job, stream);
  if (offset > total) {
    return absl::OutOfRangeError(absl::StrCat(
        "offset ", offset, " is past the stream's ", total, " bytes"));
  }
  const uint64_t wanted =
      request.max_bytes() == 0 ? kDefaultChunkBytes : request.max_bytes();
  const uint64_t size = std::min({total - offset, wanted, kMaxChunkBytes});

  v1::ReadOutputResponse response;
  ASSIGN_OR_RETURN(*response.mutable_data(),
                   tracker.Read(job.id(), stream, offset, size));
  response.set_next_offset(offset + size);
  response.set_total_bytes(total);
  response.set_complete(IsFinal(job.state()) && offset + size == total);
  if (request.text() && size > 0) {
    ASSIGN_OR_RETURN(const std::string before,
                     ReadContext(tracker, job, stream, offset));
    response.set_text(PlainText(before, response.data(), response.complete()));
  }
  return response;
}

absl::StatusOr<v1::TailResponse> ReadLastLines(Tracker& tracker,
                                               v1::JobRecord record,
                                               const v1::TailRequest& request,
                                               const std::stop_token& stop) {
  const v1::Stream stream = request.stream();
  RETURN_IF_ERROR(CheckStream(stream));
  ASSIGN_OR_RETURN(const JobStatus status, tracker.Observe(record, stop));
  const v1::Job& job = status.job();
  const uint64_t total = TotalOf(job, stream);
  const uint64_t size = std::min(total, kMaxChunkBytes);
  ASSIGN_OR_RETURN(const std::string end,
                   tracker.Read(job.id(), stream, total - size, size));
  const size_t start = StartOfLastLines(
      end, request.lines() == 0 ? kDefaultTailLines : request.lines());

  v1::TailResponse response;
  response.set_offset(total - size + start);
  response.set_next_offset(total);
  response.set_complete(IsFinal(job.state()));
  ASSIGN_OR_RETURN(const std::string before,
                   ReadContext(tracker, job, stream, response.offset()));
  for (std::string& line :
       PlainLines(before, absl::string_view(end).substr(start))) {
    response.add_lines(std::move(line));
  }
  return response;
}

}  // namespace bailiff::jobs
