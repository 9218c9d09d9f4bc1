#ifndef BAILIFF_RUNNER_CHECKPOINTS_REBUILT_FOLDERS_H_
#define BAILIFF_RUNNER_CHECKPOINTS_REBUILT_FOLDERS_H_

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "bailiff/v1/history.pb.h"
#include "policy/files/file_access.h"

namespace bailiff::checkpoint {

// The folders that tools fill by themselves, and of which nothing is kept. None
// holds a file that git tracks. Paths are real, and answers are remembered.
class RebuiltFolders {
 public:
  RebuiltFolders(FileAccess files, v1::UndoPolicy policy)
      : files_(std::move(files)), policy_(std::move(policy)) {}

  // Whether a folder there is one. It need not exist yet.
  bool Include(absl::string_view folder);
  bool MayBeOne(absl::string_view name) const;
  // The outermost one above `path` and beneath `top`, or "".
  absl::string_view Above(absl::string_view path, absl::string_view top);
  // For when a folder has been moved.
  void Forget() { verdicts_.clear(); }

  // Whether its tool takes an old time for a sign that a source is unchanged.
  bool GoesByTimes(absl::string_view folder) const;

 private:
  bool IsNamedByPolicy(absl::string_view name) const;
  bool HoldsTrackedFile(const std::string& folder);

  FileAccess files_;
  v1::UndoPolicy policy_;
  std::map<std::string, bool, std::less<>> verdicts_;
  // By work tree: the folders in its index that have the name of one.
  std::map<std::string, std::set<std::string, std::less<>>> tracked_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_REBUILT_FOLDERS_H_
