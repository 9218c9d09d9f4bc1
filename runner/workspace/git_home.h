#ifndef BAILIFF_RUNNER_WORKSPACE_GIT_HOME_H_
#define BAILIFF_RUNNER_WORKSPACE_GIT_HOME_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/files/git/user_git_config.h"
#include "runner/workspace/mask_index.h"
#include "runner/workspace/search/reference_finder.h"

namespace bailiff::workspace {

// What the workspace adds to the user's git settings.
struct GitSurroundings {
  // Those of its repositories.
  const GitConfigs& configs;
  // Hidden files, by their paths from their work trees.
  std::vector<std::string> ignored;
  // Some mask has a likeness.
  bool likenesses = false;
};

internal::SeedFile MakeSeed(std::string name, std::string content,
                            bool lists_stand_ins = false);

// Fills in `home_files` and `unhonoured`, so that git inside gives the results
// that it gives outside, or fails.
void AddGitHome(const UserGitConfig& user, const Host& host,
                const FileAccess& files, const GitSurroundings& around,
                MaskSet& masks);

// The user's files that `AddGitHome` copies.
std::vector<std::string> CopiedGitFiles(const UserGitConfig& user,
                                        const Host& host);

// The ignore file that the user's own settings name at `path`. Empty if
// commands would not be shown it.
std::string UserIgnoreList(const UserGitConfig& user, const FileAccess& files,
                           const std::string& path);

// For a mask's `stand_in_line`. `path` is from its work tree.
std::string UncommittableLine(absl::string_view path);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_GIT_HOME_H_
