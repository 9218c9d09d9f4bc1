#include "services/jobs/live/output_order.h"

#include <utility>

namespace bailiff::jobs {

StreamSizes DecodeTurn(absl::string_view bytes) {
  StreamSizes sizes;
  for (int i = 7; i >= 0; --i) {
    sizes.out = sizes.out << 8 | static_cast<uint8_t>(bytes[i]);
    sizes.err = sizes.err << 8 | static_cast<uint8_t>(bytes[8 + i]);
  }
  return sizes;
}

std::string OutputOrder::Add(v1::Stream stream, size_t size) {
  const bool is_stderr = stream == v1::STDERR;
  std::string turn;
  if (std::exchange(after_stderr_, is_stderr) && !is_stderr) {
    ++turns_;
    for (const uint64_t number : {sizes_.out, sizes_.err}) {
      for (int i = 0; i < 8; ++i) turn += static_cast<char>(number >> (8 * i));
    }
  }
  (is_stderr ? sizes_.err : sizes_.out) += size;
  return turn;
}

}  // namespace bailiff::jobs
