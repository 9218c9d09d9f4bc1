#ifndef BAILIFF_BASE_UTF8_H_
#define BAILIFF_BASE_UTF8_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

bool IsValidUtf8(absl::string_view bytes);
// How many bytes at the start are.
size_t ValidUtf8Prefix(absl::string_view bytes);

// With U+FFFD for each byte that belongs to no character. Whatever goes into a
// proto's string field from outside passes through here.
std::string ToValidUtf8(absl::string_view bytes);

// How many bytes at the end are the start of a character and not all of it.
size_t UnfinishedUtf8Suffix(absl::string_view bytes);

struct Utf8Character {
  char32_t code = 0;
  // 0 when the bytes are no character.
  size_t size = 0;
  bool unfinished = false;
};

// `bytes` is not empty.
Utf8Character FirstCharacter(absl::string_view bytes);

// Whether it is a control character, is invisible, or reorders text.
bool MisleadsAReader(char32_t code);

// On one line and safe for a terminal: control characters, invalid bytes and
// characters that are invisible or reorder text become escapes such as \x1b.
std::string EscapeForDisplay(absl::string_view bytes);

}  // namespace bailiff

#endif  // BAILIFF_BASE_UTF8_H_
