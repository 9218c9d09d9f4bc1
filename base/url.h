#ifndef BAILIFF_BASE_URL_H_
#define BAILIFF_BASE_URL_H_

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

}  // namespace bailiff

#endif  // BAILIFF_BASE_URL_H_
