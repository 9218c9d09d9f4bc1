#ifndef BAILIFF_SERVICES_FILES_SEARCH_IGNORES_H_
#define BAILIFF_SERVICES_FILES_SEARCH_IGNORES_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/host.h"
#include "policy/files/git/user_git_config.h"
#include "services/diff/ignore_list.h"
#include "services/files/tree/walk.h"

namespace bailiff::file_ops {

// What git ignores, along one walk. The workspace's files are read as a request
// would read them, so one that is hidden tells nothing by its effect.
class Ignores {
 public:
  // Both must outlive this.
  Ignores(const Tree& tree, const Host& host);
  ~Ignores();

  // The walk has gone into its first folder. If git ignores that, it has been
  // asked for, and nothing in it counts as ignored.
  void Begin(const Walk& walk);
  // The walk has gone into the folder of its last step.
  void Enter(const Walk& walk, const std::string& path);
  // After each step, before the questions below.
  void KeepUpWith(const Walk& walk);

  bool InRepository() const { return levels_.back().repository != nullptr; }
  // For an entry of the folder that the walk is in. What git tracks never is.
  bool IsIgnored(absl::string_view path, bool folder);

 private:
  struct Repository;
  struct Level {
    std::string path;
    diff::IgnoreList list;
    std::shared_ptr<Repository> repository;
    // Git ignores it, and so all in it that it does not track.
    bool ignored = false;
  };

  void Push(const std::string& path, const Folder& folder, bool may_have_git,
            bool may_have_list);
  std::shared_ptr<Repository> OpenRepository(const std::string& path,
                                             const Node& dot_git);
  bool MatchesPatterns(absl::string_view path, bool folder) const;
  bool IsTracked(Repository& repository, absl::string_view path) const;

  const Tree& tree_;
  const Host& host_;
  std::optional<UserGitConfig> user_;
  std::vector<Level> levels_;
  // How many of them lie above the walk's first folder.
  size_t above_ = 0;
  bool top_is_ignored_ = false;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_IGNORES_H_
