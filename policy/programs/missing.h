#ifndef BAILIFF_POLICY_PROGRAMS_MISSING_H_
#define BAILIFF_POLICY_PROGRAMS_MISSING_H_

#include <string>

#include "absl/strings/string_view.h"
#include "base/host.h"
#include "policy/files/file_access.h"

namespace bailiff {

// Why a command's first word names no program although there is such a file, as
// a sentence. Empty if there is none.
std::string WhyMissing(absl::string_view word, absl::string_view directory,
                       const Host& host, const FileAccess& files);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_MISSING_H_
