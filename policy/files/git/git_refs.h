#ifndef BAILIFF_POLICY_FILES_GIT_GIT_REFS_H_
#define BAILIFF_POLICY_FILES_GIT_GIT_REFS_H_

#include <map>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

// Commits in lower-case hexadecimal, by names such as "refs/heads/main".
using GitRefs = std::map<std::string, std::string>;

// Whether it is a local or a remote branch.
bool IsBranchName(absl::string_view name);

// The branches that one file of a git folder gives: "packed-refs", or a loose
// ref by its name.
GitRefs ParseGitRefs(absl::string_view name, absl::string_view content);

// Every branch of a repository. Symlinks and symbolic refs are not followed.
GitRefs ReadGitRefs(const std::string& common_folder);

// Those of `refs` that are local branches, or their upstreams by this config.
GitRefs OwnBranches(const GitRefs& refs, absl::string_view config);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_GIT_REFS_H_
