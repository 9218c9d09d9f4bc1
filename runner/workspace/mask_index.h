#ifndef BAILIFF_RUNNER_WORKSPACE_MASK_INDEX_H_
#define BAILIFF_RUNNER_WORKSPACE_MASK_INDEX_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "base/handle.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "proto/access.pb.h"

namespace bailiff {

// A file or folder that exists inside a granted path and must be covered.
struct PathMask {
  // As commands see it. No parent is a symlink. If it is one itself, the
  // sandbox only keeps it from being replaced: its target needs its own mask.
  std::string path;
  // Unreadable, or else only unchangeable.
  bool hide = false;

  bool operator==(const PathMask&) const = default;
};

struct HomeFile {
  // From the home.
  std::string name;
  std::string content;
};

// What a run that starts now needs. The sandbox also keeps each mask's parents
// from being renamed or removed.
struct MaskSet {
  std::vector<PathMask> masks;
  // For the private home: git's identity, and its list of ignored files.
  std::vector<HomeFile> home_files;
};

// Watches over one run. Used from one thread.
class MaskWatch {
 public:
  virtual ~MaskWatch() = default;

  // Becomes readable when `TakeChanges` may have something.
  virtual Handle::Native changed() const = 0;
  // What has been made or replaced since the start, and must be covered now.
  // An error means that the run must end.
  virtual absl::StatusOr<std::vector<PathMask>> TakeChanges() = 0;
  // Once no process of the run is left: sets aside what it made under protected
  // names, and says what.
  virtual absl::StatusOr<std::vector<v1::Quarantined>> Finish() = 0;
};

// Knows the hidden and protected files of one workspace, without walking it for
// every run. Safe to share between threads.
class MaskIndex {
 public:
  static absl::StatusOr<std::unique_ptr<MaskIndex>> Create(
      const FileAccess& files, const Host& host);

  // Covers every file that existed before the call. Gives the same pointer for
  // as long as the answer is the same, so a prepared sandbox can be checked.
  absl::StatusOr<std::shared_ptr<const MaskSet>> Current();

  // For a run that starts under `masks`. Misses nothing since those were made.
  absl::StatusOr<std::unique_ptr<MaskWatch>> Watch(
      std::shared_ptr<const MaskSet> masks);
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_WORKSPACE_MASK_INDEX_H_
