#ifndef BAILIFF_SERVICES_FILES_SEARCH_UTF16_H_
#define BAILIFF_SERVICES_FILES_SEARCH_UTF16_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::file_ops {

enum class Encoding : uint8_t { kUtf8, kUtf16Le, kUtf16Be, kBinary };

// Goes by the start of a file, and takes a byte order mark off it.
Encoding DetectEncoding(absl::string_view& start);

// Turns UTF-16 into UTF-8, piece by piece. Half a pair becomes U+FFFD.
class Utf16Decoder {
 public:
  explicit Utf16Decoder(Encoding encoding)
      : big_endian_(encoding == Encoding::kUtf16Be) {}

  // Only the last piece may have an odd size.
  void Decode(absl::string_view piece, std::string& out);

 private:
  const bool big_endian_;
  char32_t first_half_ = 0;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_UTF16_H_
