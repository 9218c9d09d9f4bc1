#ifndef BAILIFF_RUNNER_WORKSPACE_MASK_INDEX_H_
#define BAILIFF_RUNNER_WORKSPACE_MASK_INDEX_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bailiff/v1/access.pb.h"
#include "base/handle.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/files/path_judge.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

namespace internal {

inline bool operator==(const Mask& a, const Mask& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}
inline bool operator==(const SeedFile& a, const SeedFile& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

}  // namespace internal

// What a run that starts now needs. A sandbox without a broker also keeps each
// mask's parents from being renamed or removed.
struct MaskSet : FoundCovers {
  // One for each cover. Parents come before what lies beneath them.
  std::vector<internal::Mask> masks;
  bool hides_a_folder = false;
  // For the private home: git's settings, attributes and ignored files.
  std::vector<internal::SeedFile> home_files;
  // The user's git settings that cannot hold inside, each with its mend. While
  // there are any, git makes no commit.
  std::vector<std::string> unhonoured;
};

// What git's message holds when it refuses a commit for `unhonoured`.
inline constexpr char kCommitRefusal[] =
    "(a git setting cannot hold in Bailiff)";
// What git's lfs.storage starts with where the user's is out of sight.
inline constexpr char kUngrantedStorage[] = "/not-granted-by-bailiff";

// Watches over one run. Used from one thread.
class MaskWatch {
 public:
  virtual ~MaskWatch() = default;

  // Becomes readable when `TakeChanges` may have something.
  virtual Handle::Native changed() const = 0;
  // What has been made or replaced since the start, and must be covered now if
  // masks are what guards the run. An error means that the run must end.
  virtual absl::StatusOr<std::vector<internal::Mask>> TakeChanges() = 0;
  // For a run that had no broker, once no process of it is left: sets aside
  // what it made under protected names, and says what.
  virtual absl::StatusOr<std::vector<v1::Quarantined>> Finish() = 0;
};

// Knows the hidden and protected files of one workspace, without walking it for
// every run. Safe to share between threads.
class MaskIndex {
 public:
  // Folders past `most_watches`, or past the kernel's limit, are checked again
  // for each run and four times a second during one.
  static absl::StatusOr<std::unique_ptr<MaskIndex>> Create(
      const FileAccess& files, const Host& host,
      size_t most_watches = std::numeric_limits<size_t>::max());

  // Covers every file that existed before the call, or before `since` by
  // `SteadyNow`. Gives the same pointer for as long as the same files need the
  // same masks, so a prepared sandbox can be checked.
  absl::StatusOr<std::shared_ptr<const MaskSet>> Current(
      absl::Time since = absl::InfiniteFuture());

  // What keeps a run from hidden and protected files. With nothing, `Finish`
  // also sets aside what is new inside protected folders and git's config.
  enum class Guard : uint8_t { kBroker, kMasks, kNothing };

  // For a run that starts under `masks`, which `Current` gave. Misses nothing
  // since those were made.
  absl::StatusOr<std::unique_ptr<MaskWatch>> Watch(
      std::shared_ptr<const FoundCovers> masks, Guard guard = Guard::kMasks);

  // PathJudge::Explain, with what the search finds now.
  absl::StatusOr<v1::PathAccess> Explain(const std::string& path);

  // Whoever closes the last copy of this waits some milliseconds for the
  // kernel. It may be invalid.
  Handle::Native descriptor() const;

 private:
  struct Shared;
  class RunWatch;
  explicit MaskIndex(std::shared_ptr<Shared> shared)
      : shared_(std::move(shared)) {}

  std::shared_ptr<Shared> shared_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_WORKSPACE_MASK_INDEX_H_
