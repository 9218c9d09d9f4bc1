#ifndef BAILIFF_RUNNER_WORKSPACE_CHANGES_RECORDS_H_
#define BAILIFF_RUNNER_WORKSPACE_CHANGES_RECORDS_H_

#include <map>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/handle.h"
#include "policy/files/changes/change_rules.h"
#include "policy/files/git/git_refs.h"

namespace bailiff::workspace {

// Keeps in the state folder what later rulings depend on. Each note comes
// before its change, so that a kill between them errs towards holding.
class Records {
 public:
  explicit Records(const FileAccess& files)
      : files_(files), ledger_(files.records_folder()) {}

  Ledger& ledger() { return ledger_; }
  // What cannot be saved is still known to this run.
  void SaveLedger();

  // Before content that passed is put at `path`. An error forbids the change.
  absl::Status NoteChange(const ChangeRules& rules, const std::string& path,
                          const PathRole& role,
                          const std::optional<Content>& before,
                          const Content& after);
  absl::Status NoteRemoval(const std::string& path, const PathRole& role,
                           const Content& content);

  // See user_commits.h. Until the first, no commit is the user's.
  void StartTipLogs() const;
  absl::Status LogTips(const std::string& git_folder, char owner,
                       const GitRefs& tips);

 private:
  struct TipLog {
    absl::flat_hash_set<std::string> hashes;
    absl::Time users_tips_read = absl::InfinitePast();
  };

  TipLog& LogAt(const std::string& path);
  absl::Status LogUsersTips(const std::string& git_folder);

  const FileAccess& files_;
  Ledger ledger_;
  std::map<std::string, TipLog> logs_;
};

// The file whose lock all who change this workspace's files take. Invalid if
// the state folder cannot be written.
Handle OpenChangeLock(const FileAccess& files);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_CHANGES_RECORDS_H_
