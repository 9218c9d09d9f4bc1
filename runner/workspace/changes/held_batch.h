#ifndef BAILIFF_RUNNER_WORKSPACE_CHANGES_HELD_BATCH_H_
#define BAILIFF_RUNNER_WORKSPACE_CHANGES_HELD_BATCH_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "policy/files/file_access.h"

namespace bailiff::workspace {

// In a workspace's records. It has a folder for each run that had something
// held, named by `UniqueName`, with these two in it.
inline constexpr char kHeldFolder[] = "quarantine";
inline constexpr char kHeldOfWorkspace[] = "workspace";
inline constexpr char kHeldOfOutside[] = "outside";

// One run's folder there.
class HeldBatch {
 public:
  explicit HeldBatch(const FileAccess& files) : files_(files) {}

  // Where what is held for this real path goes.
  std::string PlaceOf(absl::string_view path);
  // The same, with the folders above it made.
  absl::StatusOr<std::string> MakePlaceFor(absl::string_view path);

 private:
  const FileAccess& files_;
  std::string folder_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_CHANGES_HELD_BATCH_H_
