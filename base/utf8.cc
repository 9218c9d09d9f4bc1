#include "base/utf8.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/str_format.h"

namespace bailiff {
namespace {

bool StartsWithEightAscii(absl::string_view bytes) {
  uint64_t word = 0;
  if (bytes.size() < sizeof word) return false;
  std::memcpy(&word, bytes.data(), sizeof word);
  return (word & 0x8080808080808080) == 0;
}

std::string EscapeCharacter(uint32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return code < 0x80 ? absl::StrFormat("\\x%02x", code)
                     : absl::StrFormat("\\u{%x}", code);
}

}  // namespace

Utf8Character FirstCharacter(absl::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const size_t size = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  // The second byte's range rules out overlong forms, surrogates, and
  // everything past U+10FFFF.
  uint8_t low = 0x80;
  uint8_t high = 0xBF;
  if (lead == 0xE0) low = 0xA0;
  if (lead == 0xED) high = 0x9F;
  if (lead == 0xF0) low = 0x90;
  if (lead == 0xF4) high = 0x8F;
  char32_t code = lead & (0x7F >> size);
  for (size_t i = 1; i < size; ++i, low = 0x80, high = 0xBF) {
    if (i == bytes.size()) return {.unfinished = true};
    const auto next = static_cast<uint8_t>(bytes[i]);
    if (next < low || next > high) return {};
    code = code << 6 | (next & 0x3F);
  }
  return {code, size};
}

bool MisleadsAReader(char32_t code) {
  static constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0x00, 0x1F},     {0x7F, 0x9F},     {0xAD, 0xAD},      {0x61C, 0x61C},
      {0x180E, 0x180E}, {0x200B, 0x200F}, {0x2028, 0x202E},  {0x2060, 0x206F},
      {0xFEFF, 0xFEFF}, {0xFFF9, 0xFFFB}, {0xE0000, 0xE007F}};
  return std::ranges::any_of(kRanges, [code](const auto& range) {
    return range.first <= code && code <= range.second;
  });
}

size_t ValidUtf8Prefix(absl::string_view bytes) {
  absl::string_view rest = bytes;
  while (!rest.empty()) {
    const size_t size =
        StartsWithEightAscii(rest) ? 8 : FirstCharacter(rest).size;
    if (size == 0) break;
    rest.remove_prefix(size);
  }
  return bytes.size() - rest.size();
}

bool IsValidUtf8(absl::string_view bytes) {
  return ValidUtf8Prefix(bytes) == bytes.size();
}

std::string ToValidUtf8(absl::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (true) {
    const size_t valid = ValidUtf8Prefix(bytes);
    text.append(bytes.data(), valid);
    if (valid == bytes.size()) return text;
    text += "\xEF\xBF\xBD";
    bytes.remove_prefix(valid + 1);
  }
}

size_t UnfinishedUtf8Suffix(absl::string_view bytes) {
  for (size_t size = 1; size <= std::min<size_t>(3, bytes.size()); ++size) {
    if (FirstCharacter(bytes.substr(bytes.size() - size)).unfinished) {
      return size;
    }
  }
  return 0;
}

std::string EscapeForDisplay(absl::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const Utf8Character next = FirstCharacter(bytes);
    if (next.size == 0) {
      absl::StrAppendFormat(&text, "\\x%02x", static_cast<uint8_t>(bytes[0]));
    } else if (MisleadsAReader(next.code)) {
      text += EscapeCharacter(next.code);
    } else {
      text.append(bytes.data(), next.size);
    }
    bytes.remove_prefix(std::max<size_t>(next.size, 1));
  }
  return text;
}

}  // namespace bailiff
