#ifndef BAILIFF_AUTHORING_INIT_H_
#define BAILIFF_AUTHORING_INIT_H_

#include <string>

#include "absl/status/statusor.h"
#include "authoring/policy_text.h"
#include "base/host.h"
#include "policy/scope/scope.h"

namespace bailiff::authoring {

// A short policy for the project in `workspace`, from its package scripts and
// build files. It runs nothing. Whatever those files say, the policy has only
// rules and names of variables from them: no path, host or package.
absl::StatusOr<Draft> DraftForProject(const Host& host,
                                      const std::string& workspace);

// Its part for package.json, if there is one.
absl::Status AddPackageRules(const Scope& scope, Draft& draft);

// A file at the top of the workspace, unless commands could not read it either.
absl::StatusOr<std::string> ReadProjectFile(const Scope& scope,
                                            absl::string_view name);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_INIT_H_
