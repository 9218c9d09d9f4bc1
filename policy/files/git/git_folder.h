#ifndef BAILIFF_POLICY_FILES_GIT_GIT_FOLDER_H_
#define BAILIFF_POLICY_FILES_GIT_GIT_FOLDER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/files/trail.h"

namespace bailiff {

// Whether git would take this folder for a repository, whatever its name.
bool IsGitFolder(const std::string& folder);

// Whether an entry of this name bears on that.
bool IsGitFolderMark(absl::string_view name);

// These two go by names alone. The first gives the outermost ".git" at or above
// a real path, but not above `workspace`, or "".
absl::string_view DotGitAround(absl::string_view path,
                               absl::string_view workspace);
bool IsGitIndexPath(absl::string_view path);

// The path in the text of such a file as the next function follows, or "".
absl::string_view GitPointerIn(absl::string_view text,
                               absl::string_view prefix);

// Where a file that holds one path points, as "commondir" and "gitdir" do, or
// ".git" after the prefix "gitdir: ". `file` has no symlink for a parent.
std::optional<Trail> FollowGitPointer(const std::string& file,
                                      absl::string_view prefix = "");

// The git folder that `work_tree`/.git is, or points to.
std::optional<Trail> GitFolderOf(const std::string& work_tree);

// Where a git folder's objects, hooks and config are: a linked worktree shares
// the main one's.
std::string CommonGitFolder(const std::string& git_folder);

// The git folder outside `workspace` that a linked worktree or a submodule
// needs. Commands can write ".git", so there is none unless the folder points
// back, from a place that is not `untrusted`.
std::optional<Trail> OutsideGitFolder(
    const std::string& workspace, const std::vector<std::string>& untrusted);

// The top of the repository that `workspace` is a subfolder of. Never one that
// holds the home or is one of its dot-folders, nor one of another owner's.
std::optional<std::string> EnclosingWorkTree(const std::string& workspace,
                                             const std::string& home);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_GIT_FOLDER_H_
