#ifndef BAILIFF_RUNNER_WORKSPACE_CHANGES_INDEX_MARKS_H_
#define BAILIFF_RUNNER_WORKSPACE_CHANGES_INDEX_MARKS_H_

// Git would take a held change for the user's undoing of it, and the next
// `commit -a` would record that. So its index is made to say that the file is
// as it should be.

#include <map>
#include <string>

#include "absl/status/status.h"
#include "policy/files/changes/content.h"
#include "policy/files/git/git_repository.h"

namespace bailiff::workspace {

// Marks the entries of `index` that record what is `held`, by real path.
absl::Status MarkHeld(const GitRepository& repository, const std::string& index,
                      const std::map<std::string, Content>& held);

// Has git look at this file again, if its index records `held` for it.
absl::Status UnmarkHeld(const GitRepository& repository,
                        const std::string& path, const Content& held);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_CHANGES_INDEX_MARKS_H_
