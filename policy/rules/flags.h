#ifndef BAILIFF_POLICY_RULES_FLAGS_H_
#define BAILIFF_POLICY_RULES_FLAGS_H_

// How a flag can be written. Programs differ, so there are two readings, and a
// rule takes whichever refuses more.

#include "absl/strings/string_view.h"

namespace bailiff::matching {

// Starts with a dash, and is more than the dash that names standard input.
inline bool IsOption(absl::string_view word) {
  return word.size() > 1 && word[0] == '-';
}

// Whether some program would take `word` for `flag`.
bool MayBeFlag(absl::string_view word, absl::string_view flag);

// Whether `word` is `flag` in full, with no value that turns it off.
bool IsPlainlyFlag(absl::string_view word, absl::string_view flag);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_FLAGS_H_
