#ifndef BAILIFF_POLICY_FILES_GIT_USER_COMMITS_H_
#define BAILIFF_POLICY_FILES_GIT_USER_COMMITS_H_

// The user's commits are those that local branches and their upstreams lead to,
// less every commit that a command introduced.
//
// Each repository has a log in the state folder, with a line for each tip that
// a branch was seen to have: "c HASH" before a command gives it one, and
// "u HASH" for those that it had until then. A commit belongs to the first line
// that leads to it.

#include <string>

#include "absl/strings/string_view.h"
#include "policy/files/git/git_refs.h"
#include "policy/files/git/git_repository.h"

namespace bailiff {

inline constexpr char kUsersTip = 'u';
inline constexpr char kCommandsTip = 'c';
inline constexpr size_t kLargestTipLog = size_t{64} << 20;

// In the state folder. Until it exists no commit is the user's, since what
// commands did may not have been logged.
inline constexpr char kTipLogs[] = "repositories";

// It stays the same when the repository is moved.
std::string TipLogOf(const std::string& state_folder,
                     const std::string& common_folder);

// The branches of a repository that count, as they are now.
GitRefs ReadOwnBranches(const std::string& common_folder, const GitRefs& refs);

struct CommittedFile {
  // From the work tree.
  absl::string_view path;
  absl::string_view content;
  bool link = false;
  // The commit has to have it so too.
  bool executable = false;
};

// False too for what lies further back than it looks, or cannot be verified.
bool IsInUsersCommits(const std::string& state_folder,
                      const GitRepository& repository,
                      const CommittedFile& file);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_USER_COMMITS_H_
