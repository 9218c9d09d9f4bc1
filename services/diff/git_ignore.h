#ifndef BAILIFF_SERVICES_DIFF_GIT_IGNORE_H_
#define BAILIFF_SERVICES_DIFF_GIT_IGNORE_H_

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "policy/files/git/git_repository.h"
#include "services/diff/ignore_list.h"

namespace bailiff::diff {

// What one repository ignores, by its ".gitignore" files and "info/exclude" as
// they are on the host. It only shortens lists: nothing is decided by it.
class GitIgnore {
 public:
  explicit GitIgnore(GitRepository repository)
      : repository_(std::move(repository)) {}

  // The outermost path at or above this real one that git ignores, or "". That
  // is also the answer for a file that git tracks.
  absl::string_view TopOfIgnored(absl::string_view path, bool folder);

 private:
  const IgnoreList& PatternsIn(absl::string_view folder);
  bool Ignores(absl::string_view path, bool folder);
  bool IsTracked(absl::string_view path);

  GitRepository repository_;
  std::map<std::string, IgnoreList, std::less<>> patterns_;
  std::map<std::string, bool, std::less<>> folders_;
  // By hash, since a command can make an index of very long paths.
  std::optional<std::set<size_t>> tracked_;
};

}  // namespace bailiff::diff

#endif  // BAILIFF_SERVICES_DIFF_GIT_IGNORE_H_
