#ifndef BAILIFF_RUNNER_WORKSPACE_SEARCH_SEARCH_SCOPE_H_
#define BAILIFF_RUNNER_WORKSPACE_SEARCH_SEARCH_SCOPE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "policy/files/file_access.h"
#include "policy/files/name_rules.h"

namespace bailiff::workspace {

// What an entry is to git, or to npm.
enum class GitRole : uint8_t {
  kNone,
  kDotGit,  // A folder, or a pointer to one.
  kCommonDir,
  kConfig,
  kHooks,
  kIndex,
  kRebase,
  kNpmrc,
};

// What the search knows of a folder from the way to it.
struct SearchScope {
  // The default names count here.
  bool project = false;
  // It is a ".git" or lies in one, where only more git folders are sought.
  bool in_dot_git = false;
  // It is the object store of a bare repository.
  bool objects = false;
  // It is covered, or a folder above it is.
  bool hidden = false;
  bool protect = false;

  bool operator==(const SearchScope&) const = default;
};

// What must be found although its name is ordinary.
struct References {
  // What covered names lead to, and the symlinks on the way. Real paths.
  std::map<std::string, NameClass, std::less<>> targets;
  // Submodules in skipped folders. Git on the host enters them.
  std::set<std::string, std::less<>> submodules;

  bool operator==(const References&) const = default;
};

// Why one entry matters, if it does.
struct Interest {
  NameClass by_name;
  NameClass by_reference;
  GitRole role = GitRole::kNone;

  bool hidden() const {
    return !by_name.hidden.empty() || !by_reference.hidden.empty();
  }
  bool hidden_only_by_default() const {
    return hidden() && (by_name.hidden.empty() || by_name.hidden_by_default) &&
           (by_reference.hidden.empty() || by_reference.hidden_by_default);
  }
  bool protect() const {
    return !by_name.protect.empty() || !by_reference.protect.empty();
  }
};

// Decides which folders are searched, and which entries matter.
class SearchPlan {
 public:
  // A folder that is being searched.
  struct Place {
    const std::string& path;
    const SearchScope& scope;
    bool git_folder;
  };

  explicit SearchPlan(const FileAccess& files);

  // The granted folders, where searches start.
  const std::vector<std::string>& roots() const { return roots_; }
  bool IsRoot(absl::string_view path) const;
  // The scope of a root, or nothing if it needs no search.
  std::optional<SearchScope> ScopeOfRoot(const std::string& root) const;

  const References& references() const { return references_; }
  void SetReferences(References references);
  // Whether the path is one of the references, or lies on the way to one.
  bool TouchesReference(absl::string_view path) const;

  Interest InterestIn(const Place& folder, absl::string_view name,
                      FileType type) const;

  // The scope of the folder at `path`, or nothing if it needs no search.
  std::optional<SearchScope> ScopeOfChild(const Place& parent,
                                          const std::string& path,
                                          const Interest& interest) const;

 private:
  const FileAccess& files_;
  std::vector<std::string> roots_;
  References references_;
  absl::flat_hash_set<std::string> above_references_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SEARCH_SEARCH_SCOPE_H_
