#ifndef BAILIFF_PLANNER_SCRIPTS_MANAGERS_PNPM_FILTER_H_
#define BAILIFF_PLANNER_SCRIPTS_MANAGERS_PNPM_FILTER_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "planner/scripts/draft.h"

namespace bailiff::scripts {

// The packages that pnpm's --filter values select, as seen from `directory`. A
// filter that depends on git's history selects every package.
Packages FilterPackages(Draft& draft, const Packages& packages,
                        const std::vector<absl::string_view>& filters,
                        const std::string& directory);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANAGERS_PNPM_FILTER_H_
