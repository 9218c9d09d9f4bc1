#ifndef BAILIFF_RUNNER_CHECKPOINTS_OPEN_FILES_H_
#define BAILIFF_RUNNER_CHECKPOINTS_OPEN_FILES_H_

// A write through an open descriptor is never trapped. So each command that
// keeps files open for writing lists them, and others can name them as not
// covered.

#include <set>
#include <string>

#include "base/handle.h"
#include "policy/files/file_access.h"

namespace bailiff::checkpoint {

// One command's list. It goes with this, or with the process.
class OpenFileList {
 public:
  explicit OpenFileList(const FileAccess& files);
  OpenFileList(const OpenFileList&) = delete;
  OpenFileList& operator=(const OpenFileList&) = delete;
  ~OpenFileList() { Set({}); }

  void Set(const std::set<std::string>& paths);

 private:
  std::string folder_;
  std::string name_;
  std::set<std::string> listed_;
  Handle locked_;
};

// The real paths on the lists of all running commands.
std::set<std::string> ListedOpenFiles(const FileAccess& files);

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_OPEN_FILES_H_
