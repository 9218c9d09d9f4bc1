// Windows keeps no private folders.

#include "base/file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/private_folders/disk_use.h"
#include "runner/private_folders/kept_lease.h"
#include "runner/private_folders/kept_set.h"

namespace bailiff {

absl::StatusOr<std::unique_ptr<KeptLease>> KeptLease::Take(const FileAccess&,
                                                           uint64_t) {
  return absl::UnimplementedError("keeping private folders needs Linux");
}

namespace state {

DiskUse MeasureDisk(const std::string& path) {
  DiskUse use;
  for (std::vector<std::string> pending = {path}; !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const FileInfo info = StatNoFollow(next).value_or(FileInfo());
    use.bytes += info.size;
    use.holds_data = use.bytes > 0;
    if (info.type != FileType::kDirectory) continue;
    for (const DirectoryEntry& entry :
         ListDirectory(next).value_or(std::vector<DirectoryEntry>())) {
      pending.push_back(JoinPath(next, entry.name));
    }
  }
  return use;
}

Ledger ReadLedger(const std::string&) { return {}; }
SetOwner ReadOwner(const std::string&) { return {}; }
void SweepSets(const std::string&, Sweep, absl::Time) {}

// Only held changes are kept here, and no run has those in use.
absl::StatusOr<bool> RemoveUnlessInUse(const std::string& folder) {
  RETURN_IF_ERROR(fs::RemoveTree(folder));
  return true;
}

}  // namespace state
}  // namespace bailiff
