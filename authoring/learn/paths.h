#ifndef BAILIFF_AUTHORING_LEARN_PATHS_H_
#define BAILIFF_AUTHORING_LEARN_PATHS_H_

#include <string>
#include <vector>

#include "bailiff/v1/access.pb.h"
#include "bailiff/v1/result.pb.h"
#include "policy/scope/scope.h"

namespace bailiff::learning {

struct LearnedPaths {
  // Only `read` and `write`.
  v1::FilePolicy grants;
  // What was granted, and what was left out and why.
  std::vector<std::string> notes;
};

// Moves the FILE violations whose mends are harmless out of the result. The
// command chose the paths, so all that may be a secret, or that the user's
// tools may run, is left to a person.
LearnedPaths TakePaths(const Scope& scope, v1::RunResult& result);

}  // namespace bailiff::learning

#endif  // BAILIFF_AUTHORING_LEARN_PATHS_H_
