#ifndef BAILIFF_SERVICES_DIFF_UNIFIED_DIFF_H_
#define BAILIFF_SERVICES_DIFF_UNIFIED_DIFF_H_

#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::diff {

// The hunks of a unified diff, with three lines of context. Where more than
// 1000 lines differ it is still right, but may not be the shortest.
std::string UnifiedDiff(absl::string_view before, absl::string_view after);

}  // namespace bailiff::diff

#endif  // BAILIFF_SERVICES_DIFF_UNIFIED_DIFF_H_
