#ifndef BAILIFF_RUNNER_WORKSPACE_SEARCH_REFERENCE_FINDER_H_
#define BAILIFF_RUNNER_WORKSPACE_SEARCH_REFERENCE_FINDER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "policy/files/file_access.h"
#include "policy/files/found_covers.h"
#include "policy/files/git/git_repository.h"
#include "policy/files/trail.h"
#include "runner/workspace/search/search_tree.h"
#include "runner/workspace/search/stray_links.h"

namespace bailiff::workspace {

// When the repository's index was last written, by the tree's clock.
uint64_t IndexWritten(const SearchTree& tree, const GitRepository& repository);

// Follows covered names to what they stand for: through symlinks, ".git" files,
// core.hooksPath and includes.
class ReferenceFinder {
 public:
  struct Result {
    References references;
    FoundCovers::Covers absent;
    std::set<std::string, std::less<>> git_folders;
    GitConfigs configs;
  };

  explicit ReferenceFinder(const FileAccess& files) : files_(files) {}

  // `hooks_paths` are from the user's own git config.
  Result Find(const SearchTree& tree, std::vector<std::string> hooks_paths);

 private:
  struct Submodules {
    uint64_t index_written = 0;
    std::vector<std::string> paths;
  };

  void Add(const Trail& trail, const NameClass& target);
  void AddSymlink(const SearchTree& tree, const std::string& path,
                  const workspace::Find& find);
  void AddGitFolder(const Trail& folder);
  void AddWorkTree(const SearchTree& tree, const std::string& work_tree);
  // `folder` is where hooks run, and so where a relative hooksPath starts.
  void AddRepository(const std::string& git_folder, const std::string& folder);
  void AddConfig(const std::string& file, int& files_left,
                 std::vector<GitSetting>& all);
  void KeepFromLinking(const Trail& folder);
  void AddLinkedNpmrc(const std::string& path);
  void AddHooks(const std::string& value, const std::string& folder);
  void AddForGit(const std::string& path, absl::string_view why);
  void AddSubmodules(const SearchTree& tree, const std::string& work_tree);

  const FileAccess& files_;
  std::vector<std::string> hooks_paths_;
  absl::flat_hash_map<std::string, Submodules> submodules_;
  absl::flat_hash_map<std::string, Submodules> old_submodules_;
  StrayLinks stray_links_;
  Result result_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SEARCH_REFERENCE_FINDER_H_
