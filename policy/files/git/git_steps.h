#ifndef BAILIFF_POLICY_FILES_GIT_GIT_STEPS_H_
#define BAILIFF_POLICY_FILES_GIT_GIT_STEPS_H_

// What `git rebase --continue` and its like would start.

#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

// From a git folder: the files of an unfinished operation that can name
// programs.
inline constexpr absl::string_view kGitStepFiles[] = {
    "rebase-merge/git-rebase-todo", "rebase-merge/strategy", "sequencer/opts"};

// `after`, less the lines that start a program and that `before` does not have.
// `path` ends in one of `kGitStepFiles`.
std::string WithoutNewCommands(absl::string_view path, absl::string_view before,
                               absl::string_view after);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_GIT_STEPS_H_
