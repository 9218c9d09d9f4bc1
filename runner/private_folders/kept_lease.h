#ifndef BAILIFF_RUNNER_PRIVATE_FOLDERS_KEPT_LEASE_H_
#define BAILIFF_RUNNER_PRIVATE_FOLDERS_KEPT_LEASE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bailiff/v1/result.pb.h"
#include "base/handle.h"
#include "policy/files/file_access.h"

namespace bailiff {

// One run's or file operation's use of a workspace's kept private folders.
// Nothing cleans them while it lasts. Used from one thread.
class KeptLease {
 public:
  // What a sandbox needs to know of them.
  struct Terms {
    // Changes when a sandbox that was prepared ahead no longer fits.
    uint64_t generation = 0;
    // The folder that stands in for the kept home, or "".
    std::string fresh_home;
    // Past their caps, so files there can only be read and removed.
    bool temp_full = false;
    bool home_full = false;
  };

  // Makes them if need be. `files` has a `kept_set`.
  static absl::StatusOr<std::unique_ptr<KeptLease>> Take(
      const FileAccess& files, uint64_t temp_bytes);
  virtual ~KeptLease() = default;

  virtual const Terms& terms() const = 0;
  virtual absl::StatusOr<Handle> OpenTemp() const = 0;

  // For a run that no earlier command may steer.
  virtual absl::Status UseFreshHome() = 0;

  // When `Patrol` should be called next, by `SteadyNow`.
  virtual absl::Time due() const = 0;
  // Says which folder the run has filled past its cap, if any.
  virtual std::optional<std::string> Patrol() = 0;

  // Once no process of the run is left. Adds its limit and its notes.
  virtual void Finish(v1::RunResult& result) = 0;
};

// In a kept set: the overlays' own work.
inline constexpr char kOverlayWork[] = "work";
// In a fresh home: its own $TMPDIR.
inline constexpr char kFreshTemp[] = ".tmp";

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_PRIVATE_FOLDERS_KEPT_LEASE_H_
