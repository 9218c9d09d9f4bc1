#ifndef BAILIFF_SERVICES_FILES_TREE_TREE_H_
#define BAILIFF_SERVICES_FILES_TREE_TREE_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/files.pb.h"
#include "base/fs/directory.h"
#include "policy/files/path_judge.h"

namespace bailiff::file_ops {

// Each level costs a descriptor while a path or a tree is being walked.
inline constexpr size_t kMostLevels = 256;

// A name that the policy does not hide, in a folder that is held open. Whatever
// is renamed meanwhile, using it reaches nothing outside that folder.
struct Node {
  bool exists() const { return metadata.has_value(); }
  bool Is(FileType type) const { return metadata && metadata->type == type; }

  // As commands see it. No parent is a symlink.
  std::string path;
  // Null for what only the sandbox has, such as a folder that leads to a grant.
  std::shared_ptr<const fs::Directory> folder;
  // The folders that would have to be made between `folder` and `name`.
  std::vector<std::string> missing_parents;
  std::string name;
  std::optional<fs::Metadata> metadata;
  // The request's path ended in a slash.
  bool names_a_folder = false;
};

// A folder that has been entered.
struct Folder {
  std::string path;
  // Null if only the sandbox has it.
  std::shared_ptr<const fs::Directory> directory;
  // Some of its entries come from the policy's grants, and not from
  // `directory`.
  bool has_mounts = false;
};

enum class Follow : bool { kNo, kYes };

// The files that commands see, reached by descriptor from the top of a grant.
// The kernel never follows a symlink here: its text is read, and resolved as it
// would be inside the sandbox. Safe to share between threads.
class Tree {
 public:
  using OpenTemp = std::function<absl::StatusOr<Handle>()>;

  Tree(PathJudge rules, OpenTemp open_temp)
      : rules_(std::move(rules)), open_temp_(std::move(open_temp)) {}

  const PathJudge& rules() const { return rules_; }

  // The absolute form of a path from a request.
  absl::StatusOr<std::string> Absolute(absl::string_view text) const;
  // `follow` is for the last name. The node need not exist.
  absl::StatusOr<Node> Resolve(absl::string_view path, Follow follow) const;

  absl::StatusOr<Folder> Enter(const Node& node) const;
  // Sorted by name. Hidden entries are listed, as they are for commands.
  absl::StatusOr<std::vector<fs::ListedEntry>> List(const Folder& folder) const;
  // Does not follow a symlink. The node need not exist.
  absl::StatusOr<Node> Child(const Folder& folder,
                             const std::string& name) const;
  absl::StatusOr<std::string> LinkText(const Node& link) const;

  // A path as answers give it.
  std::string Shown(absl::string_view path) const;
  // The status, with the path before its message.
  absl::Status About(absl::string_view path, const absl::Status& status) const;
  v1::FileError ErrorAt(absl::string_view path,
                        const absl::Status& status) const;
  v1::FileEntry Describe(const Node& node) const;

 private:
  class NodeCursor;

  bool IsMountPoint(const std::string& path) const;
  absl::StatusOr<Node> OpenMount(const std::string& path) const;

  PathJudge rules_;
  OpenTemp open_temp_;
};

absl::Status NoSuchFile();
absl::Status TooDeep();

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TREE_TREE_H_
