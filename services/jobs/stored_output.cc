#include "services/jobs/stored_output.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status_macros.h"

namespace bailiff::jobs {
namespace {

constexpr uint64_t kTurnsPerRead = 4096;

// Where each stream stands at `offset` into both, and the next turn's index.
absl::StatusOr<std::pair<StreamSizes, uint64_t>> TurnBefore(
    const StoredOutput& output, uint64_t offset) {
  StreamSizes before;
  uint64_t low = 0;
  for (uint64_t high = output.turns.value_or(0); low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    ASSIGN_OR_RETURN(
        const std::string bytes,
        output.read_part(kTurnLog, middle * kTurnBytes, kTurnBytes));
    if (const StreamSizes turn = DecodeTurn(bytes); turn.both() <= offset) {
      before = turn;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::pair(before, low);
}

// The spans of a range of both streams. Returns where it begins in each.
absl::StatusOr<StreamSizes> FindSpans(const StoredOutput& output,
                                      uint64_t offset, uint64_t size,
                                      StoredOutput::Spans& spans) {
  ASSIGN_OR_RETURN(const auto found, TurnBefore(output, offset));
  auto [at, next] = found;
  // A damaged log gives a wrong order, and never bytes that are not there.
  at = {std::min(at.out, output.sizes.out), std::min(at.err, output.sizes.err)};
  StreamSizes start = at;
  uint64_t skip = offset - std::min(offset, at.both());
  const auto advance = [&](v1::Stream stream, uint64_t StreamSizes::* side,
                           const StreamSizes& to) {
    const uint64_t length =
        std::clamp(to.*side, at.*side, output.sizes.*side) - at.*side;
    const uint64_t skipped = std::min(skip, length);
    const uint64_t taken = std::min(size, length - skipped);
    at.*side += length;
    start.*side += skipped;
    skip -= skipped;
    size -= taken;
    if (taken == 0) return;
    spans.Add()->set_stream(stream);
    spans.rbegin()->set_size(taken);
  };
  const auto advance_both = [&](const StreamSizes& to) {
    advance(v1::STDOUT, &StreamSizes::out, to);
    advance(v1::STDERR, &StreamSizes::err, to);
  };
  while (size > 0 && next < output.turns.value_or(0)) {
    const uint64_t count = std::min(*output.turns - next, kTurnsPerRead);
    ASSIGN_OR_RETURN(
        const std::string turns,
        output.read_part(kTurnLog, next * kTurnBytes, count * kTurnBytes));
    for (uint64_t i = 0; i < count; ++i) {
      advance_both(DecodeTurn(absl::string_view(turns).substr(i * kTurnBytes)));
    }
    next += count;
  }
  advance_both(output.sizes);
  return start;
}

}  // namespace

uint64_t StoredOutput::SizeOf(v1::Stream stream) const {
  if (stream == v1::BOTH) return sizes.both();
  return stream == v1::STDERR ? sizes.err : sizes.out;
}

absl::StatusOr<std::string> StoredOutput::Read(v1::Stream stream,
                                               uint64_t offset, size_t size,
                                               Spans* spans) const {
  if (stream != v1::BOTH) return read_part(stream, offset, size);
  Spans found;
  ASSIGN_OR_RETURN(const StreamSizes start,
                   FindSpans(*this, offset, size, found));
  StreamSizes wanted;
  for (const v1::OutputSpan& span : found) {
    (span.stream() == v1::STDERR ? wanted.err : wanted.out) += span.size();
  }
  if (wanted.both() != size) {
    return absl::DataLossError("the order of the two streams is damaged");
  }
  ASSIGN_OR_RETURN(const std::string out,
                   read_part(v1::STDOUT, start.out, wanted.out));
  ASSIGN_OR_RETURN(const std::string err,
                   read_part(v1::STDERR, start.err, wanted.err));
  std::string bytes;
  StreamSizes used;
  for (const v1::OutputSpan& span : found) {
    const bool is_stderr = span.stream() == v1::STDERR;
    uint64_t& from = is_stderr ? used.err : used.out;
    bytes.append(is_stderr ? err : out, from, span.size());
    from += span.size();
  }
  if (spans != nullptr) spans->Swap(&found);
  return bytes;
}

}  // namespace bailiff::jobs
