#ifndef BAILIFF_SERVICES_FILES_TREE_WALK_H_
#define BAILIFF_SERVICES_FILES_TREE_WALK_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "services/files/tree/tree.h"

namespace bailiff::file_ops {

// Goes through a tree by name, depth first. The caller judges each entry, and
// chooses which folders to go into.
class Walk {
 public:
  // Lasts until the next call of `Descend` or `Next`.
  struct Step {
    const Folder& folder;
    const fs::ListedEntry& entry;
    // As it was reached, which is through a symlink if the caller followed one.
    std::string path;
  };

  explicit Walk(const Tree& tree) : tree_(tree) {}

  // The folder's entries come next, with paths that start with `path`.
  absl::Status Descend(const Node& folder, const std::string& path);
  std::optional<Step> Next();

  // How many folders the last step lies in.
  size_t depth() const { return levels_.size(); }
  // The innermost of them, or the one that has just been gone into.
  const Folder& folder() const { return levels_.back().folder; }
  bool Lists(const std::string& name) const;
  bool IsInside(const Node& folder) const;

 private:
  struct Level {
    Folder folder;
    std::string path;
    std::vector<fs::ListedEntry> entries;
    size_t next = 0;
  };

  const Tree& tree_;
  std::vector<Level> levels_;
};

// Whether a walk reaches `a` before `b`.
bool ComesBefore(absl::string_view a, absl::string_view b);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TREE_WALK_H_
