#ifndef BAILIFF_SERVICES_STAGES_STAGE_STORE_H_
#define BAILIFF_SERVICES_STAGES_STAGE_STORE_H_

// Where stages lie, among the records of their workspace:
//
//   stages/OWNER/ID/N/{upper,work}  the overlay on one writable folder
//   stages/OWNER/ID/manifest        once the run has ended
//   stages/OWNER/ID/applying        once applying has begun
//
// Whoever uses a stage holds a lock on its folder. One with neither a lock nor
// a manifest is abandoned.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/fs/lockable_folder.h"
#include "services/stages/manifest.pb.h"

namespace bailiff::stage {

// One stage's folder, locked for as long as this lasts.
struct StageFolder {
  absl::StatusOr<Manifest> ReadManifest() const;
  absl::Status WriteManifest(Manifest& manifest) const;
  bool IsBeingApplied() const;
  absl::Status MarkBeingApplied() const;
  absl::Status MarkNotBeingApplied() const;
  // Leaves only what the run wrote, which is then no stage.
  absl::Status RemoveRecords() const;
  absl::Status Remove() const;

  std::string id;
  fs::LockableFolder tree;
};

// One owner's stages.
class StageStore {
 public:
  StageStore(const std::string& records_folder, const std::string& owner_key);

  absl::StatusOr<StageFolder> Add() const;
  absl::StatusOr<StageFolder> Take(const std::string& id, fs::Lock lock) const;
  // Oldest first. Some may be unfinished.
  std::vector<std::string> Ids() const;

  // Removes abandoned and expired stages, whoever owns them.
  void Sweep() const;

  // While the result lasts, no other stage of the workspace is being applied.
  absl::StatusOr<fs::LockableFolder> AwaitTurnToApply() const;

 private:
  std::string folder_;
};

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_STAGE_STORE_H_
