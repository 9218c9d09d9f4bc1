#ifndef BAILIFF_BASE_FS_WINDOWS_NAMES_H_
#define BAILIFF_BASE_FS_WINDOWS_NAMES_H_

#include "absl/strings/string_view.h"

namespace bailiff::windows {

// Why Windows would open something other than a file of just this name, as
// words that follow the name. Empty if it would not.
absl::string_view NameProblem(absl::string_view name);

}  // namespace bailiff::windows

#endif  // BAILIFF_BASE_FS_WINDOWS_NAMES_H_
