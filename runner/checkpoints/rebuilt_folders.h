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

  // These come before a change, so that a command cannot make the user's folder
  // count as one. The last is for the repository around a path.
  void NoteChange(const std::string& path);
  void NoteMove(const std::string& from, const std::string& to);
  void LearnTracked(absl::string_view path);

  // Whether its tool takes an old time for a sign that a source is unchanged.
  bool GoesByTimes(absl::string_view folder) const;

 private:
  bool IsNamedByPolicy(absl::string_view name) const;
  bool ShowsSign(const std::string& folder, absl::string_view signs) const;

  FileAccess files_;
  v1::UndoPolicy policy_;
  std::map<std::string, bool, std::less<>> verdicts_;
  // Those with the name of one that hold a tracked file.
  std::set<std::string> tracked_;
  // The paths that have been asked about, and the work trees that have been
  // read.
  std::set<std::string, std::less<>> asked_;
  std::set<std::string> read_;
  // The signs and the folders that the command has made.
  std::set<std::string> new_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_REBUILT_FOLDERS_H_
