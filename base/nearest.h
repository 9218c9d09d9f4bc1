#ifndef BAILIFF_BASE_NEAREST_H_
#define BAILIFF_BASE_NEAREST_H_

#include <span>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

// The name that `word` is most likely a slip for, or "" if none is near.
std::string NearestName(absl::string_view word,
                        std::span<const std::string> names);

}  // namespace bailiff

#endif  // BAILIFF_BASE_NEAREST_H_
