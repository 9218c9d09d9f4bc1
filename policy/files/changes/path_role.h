#ifndef BAILIFF_POLICY_FILES_CHANGES_PATH_ROLE_H_
#define BAILIFF_POLICY_FILES_CHANGES_PATH_ROLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "policy/files/changes/content.h"
#include "policy/files/changes/ledger.h"
#include "policy/files/file_access.h"
#include "policy/files/found_covers.h"
#include "policy/files/name_rules.h"

namespace bailiff {

// What a file is to the user's tools. Of two roles, the later counts.
enum class Role : uint8_t {
  kOrdinary,
  // It makes its folder a git folder.
  kHead,
  // It says which commits are the user's.
  kBranch,
  // Git renames it onto a config.
  kConfigLock,
  // One of `kGitStepFiles`, or a folder of theirs.
  kSteps,
  // ".git", unless that is a folder.
  kPointer,
  kCommonDir,
  kConfig,
  kHook,
  kSettings,
  kAgentSettings,
  // The policy itself protects it.
  kFixed,
};

struct PathRole {
  bool hidden() const { return !name.hidden.empty(); }
  bool is_gits() const { return role > Role::kOrdinary && role <= Role::kHook; }

  Role role = Role::kOrdinary;
  NameClass name;
  // The entry that is hidden, or that gives the role: the path or one above it.
  std::string top;
  // For git's roles, but a pointer: the folder that holds `top`.
  std::string git_folder;
  // The default would hide the path's own name, but it holds no secret.
  bool shown = false;
  // A search for references would come here.
  bool searched = false;
};

// What a role depends on besides names. It can be asked of files that are not
// yet where they will be.
struct RoleFacts {
  absl::FunctionRef<bool(const std::string& folder)> has_head;
  absl::FunctionRef<bool(const std::string& path)> is_shown;
};

// For a real path, which need not exist.
PathRole RoleOf(const FileAccess& files, const FoundCovers& found,
                const std::string& path, const RoleFacts& facts);

// True too where that cannot be found out. Nothing more is asked of a git
// folder: a socket, which needs no broker, would do for "objects" and "refs".
bool HasHead(const std::string& folder);

// Whether a file or folder that the default hides holds no secret: git has it
// as it is, a command made it, or it is a Python environment.
bool IsShown(const FileAccess& files, const Ledger& ledger,
             const std::string& path, const Content& content);

// The entries that gain a role when their folder gets a HEAD.
inline constexpr const char* kObeyedInGitFolder[] = {"commondir",
                                                     "config",
                                                     "config.worktree",
                                                     "config.lock",
                                                     "config.worktree.lock",
                                                     "hooks",
                                                     "branches",
                                                     "remotes",
                                                     "rebase-merge",
                                                     "sequencer",
                                                     "packed-refs",
                                                     "refs"};

// The one of `Fragments` that is in the paths that end in `name`.
std::string LastNameFragment(absl::string_view name);

// `Fragments` that are in every path that has one of git's roles.
std::vector<std::string> FragmentsOfGit();

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_CHANGES_PATH_ROLE_H_
