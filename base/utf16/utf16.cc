#include "base/utf16/utf16.h"

#include <locale>

#include "absl/strings/strip.h"

namespace bailiff {
namespace {

// The standard library's converter, which depends on no locale. Its own
// destructor is protected.
struct Utf16Converter : std::codecvt<char16_t, char8_t, std::mbstate_t> {};

}  // namespace

std::optional<ByteOrder> TakeUtf16Mark(absl::string_view& bytes) {
  if (absl::ConsumePrefix(&bytes, "\xFF\xFE")) return ByteOrder::kLittleEndian;
  if (absl::ConsumePrefix(&bytes, "\xFE\xFF")) return ByteOrder::kBigEndian;
  return std::nullopt;
}

bool DecodeUtf16(ByteOrder order, absl::string_view& bytes, std::string& text) {
  const size_t high = order == ByteOrder::kBigEndian ? 0 : 1;
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    units[i] = static_cast<uint8_t>(bytes[2 * i + high]) << 8 |
               static_cast<uint8_t>(bytes[2 * i + 1 - high]);
  }
  std::u8string utf8(3 * units.size(), 0);
  const char16_t* from = units.data();
  const char16_t* const end = from + units.size();
  char8_t* to = utf8.data();
  bool valid = true;
  while (true) {
    std::mbstate_t state{};
    Utf16Converter().out(state, from, end, from, to, utf8.data() + utf8.size(),
                         to);
    if (end - from <= 1) break;
    units[from - units.data()] = u'\uFFFD';
    valid = false;
  }
  text.append(utf8.data(), to);
  bytes.remove_prefix(2 * (from - units.data()));
  return valid;
}

}  // namespace bailiff
