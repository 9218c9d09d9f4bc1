#ifndef BAILIFF_SERVICES_JOBS_LIVE_OUTPUT_ORDER_H_
#define BAILIFF_SERVICES_JOBS_LIVE_OUTPUT_ORDER_H_

// The order between two streams that are stored apart. Each time that stdout
// follows stderr, a log gets a turn: the sizes of both so far. From one turn to
// the next, stdout came first.

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff::jobs {

// Stands for that log where a stream is named.
inline constexpr v1::Stream kTurnLog = v1::BOTH;

struct StreamSizes {
  uint64_t both() const { return out + err; }

  uint64_t out = 0;
  uint64_t err = 0;
};

// Two little-endian numbers.
inline constexpr size_t kTurnBytes = 16;
StreamSizes DecodeTurn(absl::string_view bytes);

class OutputOrder {
 public:
  // Returns what to append to the log, which is mostly nothing.
  std::string Add(v1::Stream stream, size_t size);

  const StreamSizes& sizes() const { return sizes_; }
  uint64_t turns() const { return turns_; }

 private:
  StreamSizes sizes_;
  uint64_t turns_ = 0;
  bool after_stderr_ = false;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_OUTPUT_ORDER_H_
