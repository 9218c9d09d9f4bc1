#ifndef BAILIFF_SERVICES_HISTORY_PLAN_H_
#define BAILIFF_SERVICES_HISTORY_PLAN_H_

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runner/checkpoints/rebuilt_folders.h"
#include "services/history/planned_tree.h"
#include "services/history/vetting.h"

namespace bailiff::checkpoint {

struct Conflict {
  // An index into the record's items.
  int item = 0;
  std::string why;
};

// How to undo or redo one checkpoint without overwriting anybody's later
// change.
struct TurnPlan {
  std::vector<Turn::Step> steps;
  // The causes come before what follows from them.
  std::vector<Conflict> conflicts;
};

struct Planning {
  const FileAccess& files;
  RebuiltFolders& rebuilt;
  Vetting& vetting;
  // The checkpoint's.
  const std::string& folder;
  bool redo = false;
  // Whether `tree` is to be planned on again.
  bool more_follow = false;
  std::stop_token stop;
};

// Changes no file. `tree` becomes what the steps would leave, and `record` gets
// what they depend on.
absl::StatusOr<TurnPlan> PlanTurn(const Planning& planning, Record& record,
                                  PlannedTree& tree);

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_SERVICES_HISTORY_PLAN_H_
