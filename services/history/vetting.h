#ifndef BAILIFF_SERVICES_HISTORY_VETTING_H_
#define BAILIFF_SERVICES_HISTORY_VETTING_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runner/workspace/changes/change_judge.h"
#include "services/history/passage.h"
#include "services/history/planned_tree.h"

namespace bailiff::checkpoint {

// Since a checkpoint was made, other commands may have written files and names
// may have gained roles. So an undo could plant or reveal what no command
// could, and each step is put to the rules.
class Vetting {
 public:
  Vetting(const FileAccess& files, workspace::ChangeJudge& judge)
      : files_(files), judge_(judge), rules_(judge.rules()) {}

  // Empty if the step may be taken, from this tree.
  std::string RefusalOf(const Passage& way, const PlannedTree& tree);
  PathRole RoleAt(const std::string& path) const { return judge_.RoleAt(path); }

  // Before the steps that have passed are taken: once, and then for each.
  absl::Status Prepare();
  void Prepare(const Passage& way);

 private:
  std::string Judge(const Passage& way, const PlannedTree& tree);
  std::string RefusalAt(const std::string& path) const;
  std::string RefusalOfMove(const Passage& way, const PlannedTree::Seen& seen);
  std::string RefusalToPut(const Passage& way, const PathRole& role);
  std::string InWords(const workspace::Regrouping::Verdict& obstacle) const;

  const FileAccess& files_;
  workspace::ChangeJudge& judge_;
  const ChangeRules rules_;
  std::vector<workspace::Regrouping> regroupings_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_SERVICES_HISTORY_VETTING_H_
