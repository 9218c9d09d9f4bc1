#ifndef BAILIFF_AUTHORING_IMPORT_H_
#define BAILIFF_AUTHORING_IMPORT_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "authoring/policy_text.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::authoring {

inline constexpr size_t kMostImportBytes = 1 << 20;

// Converts Claude Code's settings.json or sandbox-runtime's settings. The
// content tells which. The notes name all that is not carried over.
absl::StatusOr<Draft> ImportSettings(absl::string_view bytes,
                                     const std::string& name);

// One entry of Claude Code's `allow`, `ask` or `deny`, such as "Bash(ls *)". An
// error says why it cannot be carried over.
absl::StatusOr<v1::Policy> ConvertPermission(absl::string_view entry,
                                             v1::Verdict verdict);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_IMPORT_H_
