#ifndef BAILIFF_POLICY_GUARD_MAY_RUN_H_
#define BAILIFF_POLICY_GUARD_MAY_RUN_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "policy/files/file_access.h"
#include "policy/files/path_pattern.h"
#include "policy/programs/program_file.h"

namespace bailiff {

// The programs that one run's rules add with `may_run`. An entry is "**" for
// any, a name glob for the host's own programs, or a path glob: absolute, under
// "~", or relative to the workspace.
class MayRun {
 public:
  explicit MayRun(const FileAccess& files) : files_(files) {}

  // `entry` must outlive this.
  void Add(absl::string_view entry);
  bool covers_all() const { return any_; }
  bool Covers(const ProgramFile& file);

  // Whether the entry could cover a file that a command wrote.
  static bool ReachesWritable(const FileAccess& files, absl::string_view entry);

 private:
  struct Glob {
    PathPattern pattern;
    // The entry ends in "/**".
    bool beneath = false;
  };

  void Compile(absl::string_view entry);
  bool MatchesPath(absl::string_view path) const;

  const FileAccess& files_;
  bool any_ = false;
  std::vector<absl::string_view> names_;
  // Most runs start nothing that needs these, so they are compiled on demand.
  std::vector<absl::string_view> waiting_;
  std::vector<Glob> globs_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_MAY_RUN_H_
