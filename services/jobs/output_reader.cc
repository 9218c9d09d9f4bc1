#include "services/jobs/output_reader.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/status_macros.h"
#include "runner/text/plain_text.h"
#include "services/jobs/live/waiting.h"
#include "services/jobs/output_search.h"

namespace bailiff::jobs {
namespace {

constexpr uint64_t kDefaultChunkBytes = 64 << 10;
constexpr uint64_t kMaxChunkBytes = 1 << 20;
constexpr size_t kDefaultTailLines = 10;

absl::StatusOr<StoredOutput> OutputNow(const OutputSource& source,
                                       v1::Stream stream) {
  if (!v1::Stream_IsValid(stream)) {
    return absl::InvalidArgumentError("stream must be STDOUT, STDERR or BOTH");
  }
  return source({}, absl::InfinitePast());
}

Milestone MoreOf(const StoredOutput& output, v1::Stream stream) {
  Milestone more;
  if (stream != v1::STDERR) more.set_stdout_beyond(output.sizes.out);
  if (stream >= v1::STDERR) more.set_stderr_beyond(output.sizes.err);
  return more;
}

// Enough of what precedes `offset` to tell whether an escape sequence is open.
absl::StatusOr<std::string> ReadContext(const StoredOutput& output,
                                        v1::Stream stream, uint64_t offset) {
  const uint64_t size = std::min<uint64_t>(offset, kMaxEscapeBytes);
  return output.Read(stream, offset - size, size);
}

absl::StatusOr<uint64_t> OffsetOfLastLines(const StoredOutput& output,
                                           v1::Stream stream, uint64_t lines) {
  const uint64_t total = output.SizeOf(stream);
  if (lines == 0 || total == 0) return total;
  // Backwards, from before the last byte: a newline there starts no line.
  for (uint64_t end = total - 1; end > 0;) {
    const uint64_t size = std::min(end, kMaxChunkBytes);
    end -= size;
    ASSIGN_OR_RETURN(const std::string bytes, output.Read(stream, end, size));
    for (size_t at = size; at > 0; --at) {
      if (bytes[at - 1] == '\n' && --lines == 0) return end + at;
    }
  }
  return 0;
}

absl::Status ReadBytes(const StoredOutput& output,
                       const v1::ReadOutputRequest& request, uint64_t most,
                       v1::ReadOutputResponse& response) {
  const v1::Stream stream = request.stream();
  const uint64_t offset = response.offset();
  const uint64_t size = std::min(output.SizeOf(stream) - offset, most);
  ASSIGN_OR_RETURN(*response.mutable_data(),
                   output.Read(stream, offset, size, response.mutable_spans()));
  response.set_next_offset(offset + size);
  if (!request.text() || size == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string before,
                   ReadContext(output, stream, offset));
  response.set_text(
      PlainText(before, response.data(),
                output.ended && offset + size == output.SizeOf(stream)));
  return absl::OkStatus();
}

}  // namespace

OutputSource OutputOfJob(Tracker& tracker, v1::JobRecord record,
                         std::stop_token stop) {
  return [&tracker, record = std::move(record), stop = std::move(stop)](
             const Milestone& milestone,
             absl::Time deadline) mutable -> absl::StatusOr<StoredOutput> {
    ASSIGN_OR_RETURN(const JobStatus status,
                     tracker.Await(record, milestone, deadline, stop));
    const v1::Job& job = status.job();
    StoredOutput output{
        .read_part = std::bind_front(&Tracker::Read, &tracker, job.id()),
        .sizes = {job.stdout_bytes(), job.stderr_bytes()},
        .ended = IsFinal(job.state()),
        .job = job};
    if (job.has_stream_turns()) output.turns = job.stream_turns();
    return output;
  };
}

absl::StatusOr<v1::ReadOutputResponse> ReadChunk(
    const OutputSource& source, const v1::ReadOutputRequest& request,
    const std::stop_token& stop) {
  const v1::Stream stream = request.stream();
  const absl::Time deadline = MillisecondsFromNow(request.wait_ms());
  const uint64_t most = std::min<uint64_t>(
      request.max_bytes() == 0 ? kDefaultChunkBytes : request.max_bytes(),
      kMaxChunkBytes);
  std::optional<OutputSearch> search;
  if (!request.pattern().empty()) {
    RETURN_IF_ERROR(search.emplace(request, most).status());
  }
  ASSIGN_OR_RETURN(StoredOutput output, OutputNow(source, stream));
  uint64_t offset = request.offset();
  if (request.has_last_lines()) {
    if (offset != 0) {
      return absl::InvalidArgumentError("give offset or last_lines, not both");
    }
    ASSIGN_OR_RETURN(offset,
                     OffsetOfLastLines(output, stream, request.last_lines()));
  }
  if (offset > output.SizeOf(stream)) {
    return absl::OutOfRangeError(absl::StrCat("offset ", offset,
                                              " is past the stream's ",
                                              output.SizeOf(stream), " bytes"));
  }
  v1::ReadOutputResponse response;
  response.set_offset(offset);
  response.set_next_offset(offset);
  while (true) {
    RETURN_IF_ERROR(search ? search->Continue(output, stop, response)
                           : ReadBytes(output, request, most, response));
    if (!response.data().empty() || !response.lines().empty() || output.ended ||
        request.wait_ms() == 0 || absl::Now() >= deadline) {
      break;
    }
    ASSIGN_OR_RETURN(output, source(MoreOf(output, stream), deadline));
  }
  response.set_total_bytes(output.SizeOf(stream));
  response.set_complete(output.ended &&
                        response.next_offset() == response.total_bytes());
  response.set_unordered(stream == v1::BOTH && !output.turns);
  if (response.complete() && output.job) {
    *response.mutable_job() = Presented(*output.job);
  }
  return response;
}

absl::StatusOr<v1::TailResponse> ReadLastLines(const OutputSource& source,
                                               const v1::TailRequest& request) {
  const v1::Stream stream = request.stream();
  ASSIGN_OR_RETURN(const StoredOutput output, OutputNow(source, stream));
  const uint64_t total = output.SizeOf(stream);
  const uint64_t size = std::min(total, kMaxChunkBytes);
  ASSIGN_OR_RETURN(const std::string end,
                   output.Read(stream, total - size, size));
  const size_t start = StartOfLastLines(
      end, request.lines() == 0 ? kDefaultTailLines : request.lines());

  v1::TailResponse response;
  response.set_offset(total - size + start);
  response.set_next_offset(total);
  response.set_complete(output.ended);
  ASSIGN_OR_RETURN(const std::string before,
                   ReadContext(output, stream, response.offset()));
  for (std::string& line :
       PlainLines(before, absl::string_view(end).substr(start))) {
    response.add_lines(std::move(line));
  }
  return response;
}

}  // namespace bailiff::jobs
