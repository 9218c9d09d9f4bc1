#ifndef BAILIFF_SERVICES_JOBS_STORED_OUTPUT_H_
#define BAILIFF_SERVICES_JOBS_STORED_OUTPUT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"
#include "services/jobs/live/output_order.h"

namespace bailiff::jobs {

// A job's or a run's output, as it was at one moment.
struct StoredOutput {
  using Spans = google::protobuf::RepeatedPtrField<v1::OutputSpan>;

  uint64_t SizeOf(v1::Stream stream) const;
  // The range must lie within that. `spans` is filled in for BOTH.
  absl::StatusOr<std::string> Read(v1::Stream stream, uint64_t offset,
                                   size_t size, Spans* spans = nullptr) const;

  // Of stdout, stderr or `kTurnLog`.
  std::function<absl::StatusOr<std::string>(v1::Stream, uint64_t, size_t)>
      read_part;
  StreamSizes sizes;
  // Unset if their order was not recorded.
  std::optional<uint64_t> turns;
  // Nothing will be added.
  bool ended = true;
  std::optional<v1::Job> job;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_STORED_OUTPUT_H_
