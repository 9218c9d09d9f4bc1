#ifndef BAILIFF_BASE_UTF16_UTF16_H_
#define BAILIFF_BASE_UTF16_UTF16_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

enum class ByteOrder : uint8_t { kLittleEndian, kBigEndian };

// Takes UTF-16's byte order mark off the start of a text, if it has one.
std::optional<ByteOrder> TakeUtf16Mark(absl::string_view& bytes);

// Appends UTF-8 to `text`, and leaves in `bytes` what may be the start of one
// more character. False if it had to put U+FFFD for half a pair.
bool DecodeUtf16(ByteOrder order, absl::string_view& bytes, std::string& text);

}  // namespace bailiff

#endif  // BAILIFF_BASE_UTF16_UTF16_H_
