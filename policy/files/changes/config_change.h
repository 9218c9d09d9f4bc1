#ifndef BAILIFF_POLICY_FILES_CHANGES_CONFIG_CHANGE_H_
#define BAILIFF_POLICY_FILES_CHANGES_CONFIG_CHANGE_H_

#include <set>
#include <string>
#include <vector>

#include "policy/files/changes/ledger.h"
#include "policy/files/file_access.h"
#include "policy/files/git/git_config.h"

namespace bailiff {

// One file of git's settings, as a command would change it.
struct ConfigChange {
  // The keys that could start a program, or send the user's next fetch or push
  // elsewhere.
  std::set<std::string> HarmfulKeys(const Ledger& ledger) const;
  // What later changes have to know, once this one is made.
  void NoteRemotes(Ledger& ledger) const;

  const FileAccess& files;
  // A real path.
  const std::string& path;
  // It is a repository's own config, and no included or worktree's one.
  bool is_main = false;
  // A command made the repository, and nobody else has changed its config.
  bool commands_own = false;
  std::vector<GitSetting> before;
  std::vector<GitSetting> after;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_CHANGES_CONFIG_CHANGE_H_
