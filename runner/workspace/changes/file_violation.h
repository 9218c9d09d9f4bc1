#ifndef BAILIFF_RUNNER_WORKSPACE_CHANGES_FILE_VIOLATION_H_
#define BAILIFF_RUNNER_WORKSPACE_CHANGES_FILE_VIOLATION_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"
#include "policy/files/changes/path_role.h"

namespace bailiff::workspace {

v1::Violation FileViolation(const std::string& path, absl::string_view message,
                            absl::string_view suggestion,
                            absl::string_view caller);

// With the setting that lifts `role`, if one does.
v1::Violation RefusalOfFile(const FileAccess& files, const std::string& path,
                            const PathRole& role, absl::string_view why,
                            bool write, absl::string_view caller);

// For a hidden file that was read as comments.
std::string StandInMessage(const FileAccess& files, const std::string& path);

// Counts one that is there already, and keeps the first hundred.
void AddViolation(v1::Violation violation, std::vector<v1::Violation>& all);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_CHANGES_FILE_VIOLATION_H_
