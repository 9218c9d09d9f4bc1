#ifndef BAILIFF_RUNNER_WORKSPACE_SWEEP_QUARANTINE_H_
#define BAILIFF_RUNNER_WORKSPACE_SWEEP_QUARANTINE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/access.pb.h"
#include "runner/workspace/changes/held_batch.h"
#include "runner/workspace/changes/records.h"
#include "runner/workspace/snapshot.h"

namespace bailiff::workspace {

// Moves to the held changes what a run without a broker made, and the rules
// would not have let it make. Nothing is deleted.
class Quarantine {
 public:
  Quarantine(const FileAccess& files, Records& records)
      : files_(files), records_(records), batch_(files) {}

  // Sets aside all of it, or for git's own files what does not pass. `trusted`
  // are the settings that a config file had before, if it was there.
  absl::Status Vet(const Snapshot& now, const std::string& path,
                   const Snapshot::Guarded& guarded,
                   const std::vector<GitSetting>* trusted);

  // Leaves `replacement` in its place, if there is one.
  absl::Status SetAside(const std::string& path, absl::string_view explanation,
                        const std::optional<std::string>& replacement = {});

  std::vector<v1::Quarantined>& reports() { return reports_; }

 private:
  bool Passes(const ChangeRules& rules, const std::string& path,
              int depth) const;
  absl::Status VetConfig(const ChangeRules& rules, const std::string& path,
                         const std::vector<GitSetting>* trusted);

  const FileAccess& files_;
  Records& records_;
  HeldBatch batch_;
  std::vector<v1::Quarantined> reports_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SWEEP_QUARANTINE_H_
