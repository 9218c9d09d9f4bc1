#ifndef BAILIFF_RUNNER_WORKSPACE_QUARANTINE_REBASE_H_
#define BAILIFF_RUNNER_WORKSPACE_QUARANTINE_REBASE_H_

#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "runner/workspace/quarantine/quarantine.h"
#include "runner/workspace/snapshot.h"

namespace bailiff::workspace {

// What `git rebase --continue` would start, as pairs of a file and its line.
// These files cannot be masked, since a rebase in the sandbox rewrites them.
using RebaseCommands = std::set<std::pair<std::string, std::string>>;

RebaseCommands ReadRebaseCommands(const Snapshot& snapshot);

// Sets aside the files that have gained a command, and leaves the other lines.
absl::Status VetRebases(const Snapshot& now, const RebaseCommands& trusted,
                        Quarantine& quarantine);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_QUARANTINE_REBASE_H_
