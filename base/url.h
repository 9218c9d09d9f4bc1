#ifndef BAILIFF_BASE_URL_H_
#define BAILIFF_BASE_URL_H_

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace bailiff {

// As in postgres://user:password@host or https://token@host.
inline bool HasUrlWithLogin(absl::string_view text) {
  for (size_t at = text.find("://"); at != absl::string_view::npos;
       at = text.find("://")) {
    text.remove_prefix(at + 3);
    if (absl::StrContains(text.substr(0, text.find_first_of("/\n")), '@'))
      return true;
  }
  return false;
}

inline std::string PercentDecode(absl::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() &&
        absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      decoded += absl::HexStringToBytes(text.substr(i + 1, 2));
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

}  // namespace bailiff

#endif  // BAILIFF_BASE_URL_H_
