#ifndef BAILIFF_RUNNER_WORKSPACE_GIT_HOME_H_
#define BAILIFF_RUNNER_WORKSPACE_GIT_HOME_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/files/git_config.h"
#include "runner/workspace/mask_index.h"

namespace bailiff::workspace {

// What Bailiff takes from the user's own git config.
struct UserGitConfig {
  // Follows includes, also those that depend on the workspace's git folder.
  static UserGitConfig Read(const Host& host, const FileAccess& files);

  // The identity, and habits that start no program.
  std::vector<GitSetting> passed;
  std::string hooks_path;
  // The content of the user's global ignore file.
  std::string excludes;
};

// The file that a setting includes, if it is an include, under any condition.
// `file` holds the setting. Empty otherwise.
std::string IncludedPath(const GitSetting& setting, absl::string_view file,
                         absl::string_view home);

// A path from git's config, made absolute.
std::string ExpandGitPath(absl::string_view path, absl::string_view folder,
                          absl::string_view home);

// The private home's git files. `ignored` are paths from their work trees.
// `likenesses` says whether some mask has one.
std::vector<HomeFile> GitHomeFiles(const UserGitConfig& user,
                                   const std::vector<std::string>& ignored,
                                   bool likenesses);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_GIT_HOME_H_
