#ifndef BAILIFF_POLICY_FILES_GIT_GIT_REPOSITORY_H_
#define BAILIFF_POLICY_FILES_GIT_GIT_REPOSITORY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "policy/files/git/git_index.h"

namespace bailiff {

// What the index says of a tracked file.
struct GitRecord {
  std::string object;
  uint32_t size = 0;
  uint32_t modified_seconds = 0;
  uint32_t modified_nanoseconds = 0;
  bool executable = false;
};

// Answers questions about a repository from its files, and never runs git.
class GitRepository {
 public:
  // The folder, at or above `folder`, that has the nearest ".git". It is sought
  // only within `projects`. All are real paths.
  static std::optional<std::string> FindWorkTree(
      absl::string_view folder, const std::vector<std::string>& projects);
  // Nothing unless its files lie within `projects`: what another repository
  // records is not known to commands.
  static std::optional<GitRepository> Open(
      const std::string& work_tree, const std::vector<std::string>& projects);

  // The one whose work tree holds this path.
  static std::optional<GitRepository> Around(
      absl::string_view path, const std::vector<std::string>& projects);

  const std::string& work_tree() const { return work_tree_; }
  const std::string& git_folder() const { return git_folder_; }
  const std::string& common_folder() const { return common_folder_; }
  size_t hash_size() const { return hash_size_; }

  absl::Status VisitIndex(GitIndexVisitor visit) const;

  // The records of those of `paths` that are tracked files, by absolute path.
  absl::flat_hash_map<std::string, GitRecord> Records(
      const std::vector<std::string>& paths) const;

  // Whether git would store this content as that object, with or without
  // converting its line ends.
  bool IsBlob(absl::string_view content, absl::string_view object) const;

 private:
  std::string work_tree_;
  std::string git_folder_;
  std::string common_folder_;
  size_t hash_size_ = 0;
};

// Whether this content is what the index of its repository records for the
// path. A command cannot forge that without knowing the content.
bool IsAsGitRecords(const std::string& path, absl::string_view content,
                    const std::vector<std::string>& projects);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_GIT_REPOSITORY_H_
