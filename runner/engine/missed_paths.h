#ifndef BAILIFF_RUNNER_ENGINE_MISSED_PATHS_H_
#define BAILIFF_RUNNER_ENGINE_MISSED_PATHS_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"
#include "policy/files/file_access.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// The FILE violations for what a run could not do outside its grants: what the
// broker `missed`, and for a run that failed the paths that it names. Programs
// look for many files that they can do without, so a read counts only if the
// run names it, in its plan or in the `errors` that it printed.
std::vector<v1::Violation> ExplainMissed(
    const FileAccess& files, const std::vector<internal::MissedPath>& missed,
    absl::string_view errors, const v1::RunResult& result);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_MISSED_PATHS_H_
