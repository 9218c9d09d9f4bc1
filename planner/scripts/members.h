#ifndef BAILIFF_PLANNER_SCRIPTS_MEMBERS_H_
#define BAILIFF_PLANNER_SCRIPTS_MEMBERS_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "planner/scripts/project_files.h"

namespace bailiff::scripts {

// The packages in the folders that a workspace's globs name. "!" excludes.
// Looking at over a million folder entries is ResourceExhausted.
absl::StatusOr<Packages> FindMembers(ProjectFiles& files,
                                     const std::string& root,
                                     std::span<const std::string> patterns);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MEMBERS_H_
