#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_AREAS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_AREAS_H_

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// What a command may do in a part of its tree.
enum class Area : uint8_t {
  // No grant: /dev, /proc, or a place that is shut.
  kOther,
  kRead,
  // The host's files, to which its rules apply.
  kShared,
  kPrivate,
  // A private folder in which files can only be read and removed.
  kFull,
};

class Areas {
 public:
  // `mounted` says whether grants are at their paths, or else at their sources.
  Areas(const internal::SandboxSpec& spec,
        const std::vector<std::string>& private_folders, bool mounted);

  // For a real path.
  Area Of(absl::string_view path) const;

 private:
  // The longest first.
  std::vector<std::pair<std::string, Area>> tops_;
};

// The latest paths that calls have failed on for want of a grant. Safe to share
// between threads.
class MissedPaths {
 public:
  void Note(const std::string& path, bool write, absl::string_view caller);
  std::vector<internal::MissedPath> Take();

 private:
  struct Record {
    std::map<std::string, internal::MissedPath> by_path;
    std::deque<std::string> order;
  };

  std::mutex mutex_;
  // Apart, so that searches for a file to read push out no write.
  Record reads_;
  Record writes_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_AREAS_H_
