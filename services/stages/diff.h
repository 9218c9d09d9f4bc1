#ifndef BAILIFF_SERVICES_STAGES_DIFF_H_
#define BAILIFF_SERVICES_STAGES_DIFF_H_

#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::stage {

// The hunks of a unified diff, with three lines of context. Where more than
// 1000 lines differ it is still right, but may not be the shortest.
std::string UnifiedDiff(absl::string_view before, absl::string_view after);

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_DIFF_H_
