#ifndef BAILIFF_SANDBOX_NET_INSPECT_BYTE_RANGE_H_
#define BAILIFF_SANDBOX_NET_INSPECT_BYTE_RANGE_H_

// A range could cut a secret into pieces that no mask knows. So the server is
// asked for a margin on each side, which is cut off after masking.

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::net {

class ByteRange {
 public:
  // What the command gets of a partial body.
  struct Cut {
    uint64_t skip = 0;
    // 0 if the range begins after the end.
    uint64_t size = 0;
    std::string content_range;
  };

  // From the value of Range, if that is one range of bytes.
  static std::optional<ByteRange> Parse(absl::string_view value,
                                        uint64_t margin);

  // The value of Range for the server.
  std::string Widened() const;

  // From the server's Content-Range. It fails if a margin is missing.
  absl::StatusOr<Cut> CutFrom(absl::string_view content_range) const;

 private:
  // Without `first_`, `last_` is a count of bytes at the end.
  std::optional<uint64_t> first_;
  std::optional<uint64_t> last_;
  uint64_t margin_ = 0;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_BYTE_RANGE_H_
