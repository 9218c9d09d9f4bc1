#ifndef BAILIFF_RUNNER_ENGINE_OUTPUT_CAPTURE_H_
#define BAILIFF_RUNNER_ENGINE_OUTPUT_CAPTURE_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff {

// Keeps the head and tail of both streams, in memory that does not grow with
// the output.
class OutputCapture {
 public:
  OutputCapture(uint64_t keep_bytes, uint64_t max_bytes)
      : keep_bytes_(keep_bytes), room_(max_bytes) {}

  // Returns the part that fits within `max_bytes`.
  absl::string_view Add(v1::Stream stream, absl::string_view bytes);

  bool overflowed() const { return streams_[0].cut || streams_[1].cut; }

  void WriteTo(v1::RunResult& result) const;

 private:
  struct Kept {
    std::string head;
    // What came after the head. Its front is dropped as it grows.
    std::string tail;
    uint64_t total = 0;
    bool cut = false;
  };

  static void Describe(const Kept& kept, uint64_t share, v1::Output& output);

  uint64_t keep_bytes_;
  uint64_t room_;
  std::array<Kept, 2> streams_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_OUTPUT_CAPTURE_H_
