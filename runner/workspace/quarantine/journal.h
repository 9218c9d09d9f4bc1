#ifndef BAILIFF_RUNNER_WORKSPACE_QUARANTINE_JOURNAL_H_
#define BAILIFF_RUNNER_WORKSPACE_QUARANTINE_JOURNAL_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "base/fs/file.h"

namespace bailiff::workspace {

// The protected names that have appeared during one run, on disk in case its
// host is killed. A run that makes none has no file. The file holds paths, each
// ended by a NUL, and is locked for as long as its run is watched.
class Journal {
 public:
  explicit Journal(std::string records_folder)
      : records_folder_(std::move(records_folder)) {}

  // The journals that no process holds any more.
  static std::vector<Journal> TakeAbandoned(const std::string& records_folder);

  // What the runs that are under way have noted, in any process.
  static std::vector<std::string> PathsOfLiveRuns(
      const std::string& records_folder);

  absl::Status Add(const std::vector<std::string>& paths);
  const absl::flat_hash_set<std::string>& paths() const { return paths_; }

  // Once everything in it has been vetted.
  void Discard();

 private:
  std::string records_folder_;
  std::string name_;
  fs::File file_;
  absl::flat_hash_set<std::string> paths_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_QUARANTINE_JOURNAL_H_
