#ifndef BAILIFF_RUNNER_WORKSPACE_QUARANTINE_VETTING_H_
#define BAILIFF_RUNNER_WORKSPACE_QUARANTINE_VETTING_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/access.pb.h"
#include "runner/workspace/quarantine/rebase.h"
#include "runner/workspace/snapshot.h"

namespace bailiff::workspace {

// What a run may leave as it is, because it was so when the run began.
struct Baseline {
  Baseline(const FileAccess& files, std::shared_ptr<const Snapshot> start,
           bool held);

  // Less the protected names that other runs have made and not yet had vetted.
  std::shared_ptr<const Snapshot> snapshot;
  // Whether the sandbox keeps the snapshot's masks.
  bool masks_held;
  RebaseCommands rebase_commands;
};

// The protected paths of `now` that the run may have made. Parents come first.
std::vector<std::string> FindSuspects(const Baseline& baseline,
                                      const Snapshot& now);

// Vets every suspect of a run that has ended.
absl::StatusOr<std::vector<v1::Quarantined>> VetRun(Scanner& scanner,
                                                    const Baseline& baseline);

// Vets what the journals of killed hosts name.
absl::StatusOr<std::vector<v1::Quarantined>> VetAbandonedRuns(Scanner& scanner);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_QUARANTINE_VETTING_H_
