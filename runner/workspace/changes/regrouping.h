#ifndef BAILIFF_RUNNER_WORKSPACE_CHANGES_REGROUPING_H_
#define BAILIFF_RUNNER_WORKSPACE_CHANGES_REGROUPING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/fragments/fragments.h"
#include "policy/files/changes/change_rules.h"
#include "runner/workspace/changes/records.h"

namespace bailiff::workspace {

// A change that gives files other roles without touching them: their folder is
// moved, or becomes a git folder, or something protected comes to lead there.
// It is judged with all that the folder holds.
class Regrouping {
 public:
  struct Means {
    const FileAccess& files;
    const FoundCovers& found;
    const ChangeRules& rules;
    // Found in every path that has a role, is hidden or may hold tokens.
    const Fragments& watched;
    Records& records;
  };

  // What stands in the way. It is `arriving` if only its new place does.
  struct Obstacle {
    std::string path;
    PathRole role;
    std::string why;
    bool arriving = false;
  };
  using Verdict = std::optional<Obstacle>;

  explicit Regrouping(const Means& means) : means_(means) {}

  // Nothing is changed by these. A private side has no rules.
  Verdict OfMove(const std::string& from, bool from_is_private,
                 const std::string& to, bool to_is_private);
  Verdict OfNewGitFolder(const std::string& folder);
  Verdict OfNewReference(const std::string& target);

  bool touches_a_role() const { return !arrivals_.empty() || !moved_.empty(); }

  // Once there is no obstacle, and before the change is made: gives each file
  // that gains a role a fresh inode, since a command may have the old one open.
  absl::Status Prepare();

 private:
  struct Arrival {
    std::string now_at;
    std::string path;
    PathRole role;
    Content content;
  };

  // Each `path` is as it will be.
  std::string NowAt(const std::string& path) const;
  PathRole FutureRole(const std::string& path) const;
  Verdict Visit(const std::string& path, FileType type);
  Verdict VisitEntries(const std::string& folder);
  Verdict OfEntry(const std::string& path, const PathRole& was,
                  const PathRole& will_be);
  Verdict OfKeptRole(const std::string& path, const PathRole& role,
                     const Content& content);

  const Means means_;
  std::string from_;
  std::string to_;
  bool from_is_private_ = false;
  bool to_is_private_ = false;
  std::string new_git_folder_;
  std::string new_reference_;
  std::vector<Arrival> arrivals_;
  // The new paths and the digests of what commands may go on reading or
  // removing.
  std::vector<std::pair<std::string, std::string>> moved_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_CHANGES_REGROUPING_H_
