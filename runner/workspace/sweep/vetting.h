#ifndef BAILIFF_RUNNER_WORKSPACE_SWEEP_VETTING_H_
#define BAILIFF_RUNNER_WORKSPACE_SWEEP_VETTING_H_

// The sweep, which stands in for a broker where none can be had.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/access.pb.h"
#include "policy/files/git/git_refs.h"
#include "runner/workspace/snapshot.h"

namespace bailiff::workspace {

// What a run may leave as it is, because it was so when the run began.
struct Baseline {
  Baseline(std::shared_ptr<const Snapshot> start, bool held);

  std::shared_ptr<const Snapshot> snapshot;
  // Whether the sandbox keeps the snapshot's masks.
  bool masks_held;
  // By path. They cannot be masked, since a rebase in the sandbox rewrites
  // them.
  std::map<std::string, std::string> steps;
  // By git folder: every branch, and those that count as the user's.
  std::map<std::string, std::pair<GitRefs, GitRefs>> branches;
};

// Judges what a run that has ended may have made.
absl::StatusOr<std::vector<v1::Quarantined>> VetRun(Scanner& scanner,
                                                    const Baseline& baseline);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SWEEP_VETTING_H_
