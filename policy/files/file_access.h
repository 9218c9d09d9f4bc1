#ifndef BAILIFF_POLICY_FILES_FILE_ACCESS_H_
#define BAILIFF_POLICY_FILES_FILE_ACCESS_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/policy.h"
#include "bailiff/v1/access.pb.h"
#include "base/file.h"
#include "base/host.h"
#include "policy/files/path_grant.h"

namespace bailiff {

class FileView;
class NameRules;
class UserGitConfig;
struct NameClass;

// What a policy's `files` settings mean for one workspace on one host. The
// sandbox adds /proc, /dev, a private /tmp and a private home at `home()`;
// answers here take those into account. Immutable, cheap to copy.
class FileAccess {
 public:
  // Each owner has private folders of its own.
  static absl::StatusOr<FileAccess> Create(const Policy& policy,
                                           const Host& host,
                                           const std::string& workspace,
                                           absl::string_view owner_key = "",
                                           absl::string_view kept_set = "");

  // With what some rules add for one run.
  absl::StatusOr<FileAccess> With(const v1::FileGrants& more) const;

  // The workspace's real path, and its identity when this was made.
  const std::string& workspace() const;
  FileId workspace_id() const;

  // Where the private home goes, unless a grant has this path: the host's home
  // with symlinks followed. The grants hold the links that lead there.
  const std::string& home() const;

  // Parents come before what lies beneath them.
  const std::vector<PathGrant>& grants() const;

  // The tree that commands see.
  const FileView& view() const;

  // What toolchains and the persistent home need in the environment.
  const Variables& variables() const;
  // What a command needs besides, where it has a tree of its own.
  const Variables& mount_variables() const;
  // Folders of the persistent home, which go before the host's PATH. Commands
  // can write them.
  const std::vector<std::string>& extra_path() const;

  // Whether a command could have written the file at this real path, so that it
  // is not to be trusted for its name. Touches no disk.
  bool InWritableArea(absl::string_view real_path) const;

  // Whether some run has a grant to write at this real path, if only by a rule.
  bool MayBeWritten(absl::string_view real_path) const;

  // Where the host finds what commands see at this absolute path, with symlinks
  // followed as they would be inside. NotFound if commands see nothing of the
  // host's there, and PermissionDenied if it is hidden.
  struct Located {
    std::string real_path;  // As commands see it.
    // The same, but in an image or a private folder.
    std::string host_path;
    FileInfo info;
    // On Windows: a link on the way lies where commands can write.
    bool planted = false;
  };
  absl::StatusOr<Located> Locate(const std::string& path) const;

  // The same for what a command will really open. On Windows, where nothing
  // confines reads, that includes what is hidden or not granted. A path that
  // names no plain file there is InvalidArgument.
  absl::StatusOr<Located> Reach(const std::string& path) const;

  const Platform& platform() const;
  // The real path of Git for Windows, or "".
  const std::string& git_root() const;

  // PathJudge::Explain, by names alone.
  v1::PathAccess Explain(const std::string& path) const;

  // The same under Landlock alone: no /tmp or home at their usual places, and
  // without a broker nothing hidden or protected.
  v1::PathAccess ExplainWithoutMounts(const std::string& path,
                                      bool brokered) const;

  // Whether a command's use of this absolute path, which `Explain` denies, may
  // pass all the same when it is judged as it happens.
  bool MayPassLater(const std::string& path, bool write) const;

  // What `files { write }` has to name for this real path to be writable.
  std::string GrantToWrite(std::string real_path) const;

  // Whether this real path, or a folder above it, is hidden or protected, and
  // why. See name_rules.h.
  NameClass Classify(const std::string& real_path) const;

  // The rest serves the search for hidden and protected files.

  const NameRules& names() const;
  // Where the default names count: the workspace, then what lies outside it of
  // its repository.
  const std::vector<std::string>& projects() const;
  // The top of the repository that is readable around the workspace, or "".
  const std::string& enclosing_repository() const;
  // Python environments that are protected, since their interpreter, which
  // follows each, is out of sight.
  const std::vector<std::pair<std::string, std::string>>& stranded_pythons()
      const;
  // Git's settings as they are now.
  UserGitConfig ReadUserGitConfig(const Host& host) const;
  // The grants of a run that uses every rule.
  const std::vector<PathGrant>& widest_grants() const;
  // The real path of Bailiff's state folder. It need not exist.
  const std::string& state_folder() const;
  // The real path of the program by which git asks the host for a signature,
  // or "" unless the policy signs commits.
  const std::string& signing_client() const;
  // The real path of the folder for Bailiff's records of this workspace.
  const std::string& records_folder() const;
  // The real path of the persistent home, or "".
  const std::string& persistent_home() const;
  // The real path of the folder that holds the kept private folders, or "". It
  // need not exist.
  const std::string& kept_set() const;

 private:
  struct Settings;
  struct State;
  explicit FileAccess(std::shared_ptr<const State> state)
      : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

// Where a home that is the workspace has git's settings instead: in the root.
inline constexpr char kGitConfigInRoot[] = "/.gitconfig";

// Where Bailiff keeps its records of the workspace with this real path.
std::string RecordsFolder(const Host& host, absl::string_view workspace);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_FILE_ACCESS_H_
