#ifndef BAILIFF_POLICY_WINDOWS_NPM_SHIM_H_
#define BAILIFF_POLICY_WINDOWS_NPM_SHIM_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::windows {

// No shim is longer.
inline constexpr size_t kMaxShimBytes = 4096;

// If this batch file is one of those by which npm has node run a script: the
// script's path from the file's folder. One that does more is no shim.
std::optional<std::string> ScriptOfShim(absl::string_view content);

}  // namespace bailiff::windows

#endif  // BAILIFF_POLICY_WINDOWS_NPM_SHIM_H_
