#ifndef BAILIFF_POLICY_FILES_NAME_RULES_H_
#define BAILIFF_POLICY_FILES_NAME_RULES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/access.pb.h"
#include "base/fragments/fragments.h"
#include "base/platform.h"
#include "policy/files/path_pattern.h"

namespace bailiff {

inline constexpr char kGitFolderReason[] =
    "the default for git's hooks and config";

// Why a path is hidden or protected. A reason is empty if it is not, and lasts
// as long as the rules that gave it.
struct NameClass {
  absl::string_view hidden;
  absl::string_view protect;
  // Only the default for .env files hides it, which spares what git records.
  bool hidden_by_default = false;
  // It is a dot-name of a home that is the workspace, hidden for being unknown.
  // What it holds is not searched.
  bool hidden_as_unknown = false;
  // Only a default protects it, so a change that does no harm passes.
  bool protected_by_default = false;

  bool any() const { return !hidden.empty() || !protect.empty(); }
  bool operator==(const NameClass&) const = default;
};

// Which names are hidden or protected, in any letter case. Immutable once made.
class NameRules {
 public:
  struct Rule {
    PathPattern pattern;
    bool hide = false;
    std::string why;
  };

  // The policy's own `hide` and `protect`, and the defaults that its `read` and
  // `write` do not lift. `workspace` and `home` are real paths.
  static absl::StatusOr<NameRules> Create(const v1::FilePolicy& policy,
                                          const std::string& workspace,
                                          const std::string& home,
                                          const Platform& platform);

  void Add(Rule rule);
  // Hides the home's dot-names, except `shown` and what the policy names.
  void HideDotNames(const std::string& home, std::vector<std::string> shown);
  // The policy's `hide` patterns that start with "**" count from here too.
  void ExtendHiding(const std::string& workspace, const std::string& top);
  const std::vector<Rule>& rules() const { return rules_; }

  // For one entry, whatever holds for the folders above it. The default names
  // count only if `in_project`. Touches no disk.
  NameClass OfEntry(absl::string_view folder, absl::string_view name,
                    bool in_project) const;

  // For an entry of a git folder, or one named ".git" that is no folder.
  absl::string_view ProtectionOfGitEntry(absl::string_view folder,
                                         absl::string_view name) const;

  // Whether a rule, other than a default name, can match beneath `folder`.
  bool LeadsInto(absl::string_view folder) const;

  // `Fragments` that are in every path that is hidden, or that is protected for
  // its name or that of a folder above it. Git's own names are not among them.
  std::vector<std::string> FragmentsOf(bool hidden) const;

  // Whether `read` or `write` names this very path, which lifts a default.
  bool IsOpenedToRead(absl::string_view path) const;
  bool IsOpenedToWrite(absl::string_view path) const;

 private:
  bool IsUnknownDotName(absl::string_view folder, absl::string_view name) const;

  std::vector<Rule> rules_;
  Fragments ruled_names_;
  std::vector<PathPattern> read_;
  std::vector<PathPattern> write_;
  std::string home_;
  std::vector<std::string> shown_;
};

// Whether the default names go unsearched beneath a folder of this name.
bool IsSkippedFolder(absl::string_view name);

// Whether an agent keeps work trees in this entry of its protected folder.
bool HoldsAgentsWorktrees(absl::string_view folder, absl::string_view name);

// Whether this path from the workspace may be what turns Bailiff on for an
// agent.
bool IsAgentsSettingsFile(absl::string_view path);

// Whether the name is like ".env.example".
bool IsEnvTemplate(absl::string_view name);

// The default hidden names, as lines for git's list of ignored files.
std::string DefaultHiddenAsGitIgnore();

// Whether a folder stays visible though the default hides its name: "prod.env",
// or a Python environment, which people often name ".env".
bool IsSparedFolder(const std::string& folder);

// What a file that the default hides reads as: nothing that a loader, a shell
// or make would take for more than a comment.
inline constexpr char kStandInText[] =
    "# Hidden by Bailiff. The real file may hold secrets, so commands get "
    "this\n"
    "# text in its place. A policy shows the file by naming it in "
    "files.read.\n";

// A setting as a policy would spell it: files { hide: "x" }.
std::string SpellSetting(absl::string_view field, absl::string_view value);

// PathPattern::Parse, with errors that name the setting. On Windows a backslash
// separates names, and escapes nothing.
absl::StatusOr<std::vector<PathPattern>> ParseSetting(
    absl::string_view field, absl::string_view value, absl::string_view folder,
    absl::string_view home, const Platform& platform = kLinuxPlatform);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_NAME_RULES_H_
