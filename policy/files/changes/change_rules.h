#ifndef BAILIFF_POLICY_FILES_CHANGES_CHANGE_RULES_H_
#define BAILIFF_POLICY_FILES_CHANGES_CHANGE_RULES_H_

// Which changes to a protected file do no harm. docs/files.md has the table.

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "policy/files/changes/config_change.h"
#include "policy/files/changes/content.h"
#include "policy/files/changes/ledger.h"
#include "policy/files/changes/path_role.h"
#include "policy/files/file_access.h"
#include "policy/files/found_covers.h"

namespace bailiff {

struct ChangeRuling {
  enum class Verdict : uint8_t { kDone, kHeld, kRefused };

  bool done() const { return verdict == Verdict::kDone; }

  Verdict verdict = Verdict::kDone;
  // Unless it is done.
  std::string why;
};

// Reads the disk and changes nothing. Its arguments must outlive it.
class ChangeRules {
 public:
  ChangeRules(const FileAccess& files, const FoundCovers& found,
              const Ledger& ledger)
      : files_(files), found_(found), ledger_(ledger) {}

  // As the disk is now. Where the default hides a name that is free, a command
  // may take it.
  PathRole RoleAt(const std::string& path) const;
  bool IsShownAt(const std::string& path) const;

  // Refuses what no content could make right.
  ChangeRuling OfAnyChange(const PathRole& role) const;
  ChangeRuling OfContent(const std::string& path, const PathRole& role,
                         const std::optional<Content>& before,
                         const Content& after) const;
  ChangeRuling OfRemoval(const std::string& path, const PathRole& role,
                         const Content& content) const;
  ChangeRuling OfMode(const std::string& path, const PathRole& role,
                      const FileInfo& file, uint32_t mode) const;
  // For a file of a worktree's own git folder, which `git worktree prune` would
  // remove since it cannot see the worktree.
  bool ServesWorktreeOutOfSight(const std::string& path) const;

  // For a symlink with this text. Git would follow one such as "modules/NAME"
  // to hooks in a private folder, which nobody judges.
  bool LeadsOutOfGitFolder(const std::string& path, const PathRole& role,
                           absl::string_view text) const;

  // The file as commands are shown it, if that is not as it is.
  std::optional<std::string> WithoutTokens(const std::string& path,
                                           const PathRole& role,
                                           const Content& content) const;
  bool MayHoldTokens(const std::string& path, const PathRole& role) const;

  // For one of git's roles: whether it is of the repository at the top of the
  // workspace, and not of a nested one.
  bool IsWorkspacesOwn(const PathRole& role) const;
  bool IsCommandsOwn(const std::string& path, const Content& content) const;
  bool IsCommitted(const std::string& path, const Content& content) const;
  ConfigChange ChangeOfConfig(const std::string& path, const PathRole& role,
                              const std::optional<Content>& before,
                              const Content& after) const;
  // The git folder that a ".git" or "commondir" file at `path` would name, if
  // no symlink is on the way. Otherwise "".
  static std::string TargetOfPointer(const std::string& path,
                                     const Content& content);
  // For `Ledger::Note::kHad`.
  static std::string SubjectOf(const std::string& path, const Content& content);

 private:
  ChangeRuling OfConfig(const ConfigChange& change, const Content& after) const;
  bool IsSoundPointer(const std::string& path, const PathRole& role,
                      const Content& content) const;

  const FileAccess& files_;
  const FoundCovers& found_;
  const Ledger& ledger_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_CHANGES_CHANGE_RULES_H_
