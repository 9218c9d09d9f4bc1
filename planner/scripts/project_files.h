#ifndef BAILIFF_PLANNER_SCRIPTS_PROJECT_FILES_H_
#define BAILIFF_PLANNER_SCRIPTS_PROJECT_FILES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "planner/scripts/managers/settings_file.h"
#include "planner/scripts/manifest.h"
#include "policy/files/file_access.h"
#include "policy/scope/scope.h"

namespace bailiff::scripts {

// A folder with a package.json.
struct Package {
  // The name that selects it in a workspace: its own, or else its folder's.
  std::string WorkspaceName() const;

  std::string directory;
  // The file's path, for messages.
  std::string file;
  // ResourceExhausted if the file is past a limit.
  absl::Status status;
  Manifest manifest;
};

enum class SettingsFormat : uint8_t { kNpmrc, kYarnrc, kYaml };

struct SettingsFile {
  std::string file;
  absl::Status status;
  // The first few that are not harmless, and that the policy does not allow.
  std::vector<Setting> refused;
  // Those that it allows, and that can get install scripts past the guard.
  std::vector<Setting> undoing;
  // Those that the plan depends on.
  std::vector<Setting> followed;
};

using Packages = std::vector<const Package*>;

// Packages and their settings, as commands would see them. Each is read once.
class ProjectFiles {
 public:
  explicit ProjectFiles(const Scope& scope) : scope_(scope) {}

  // Null if commands see nothing there.
  const FileAccess::Located* Locate(const std::string& path);
  bool Is(FileType type, const std::string& path);
  // Itself, if it is not there.
  std::string RealPathOf(const std::string& path);
  std::string Display(absl::string_view path) const;

  // Null if there is no such file.
  const Package* PackageIn(const std::string& directory);
  const SettingsFile* SettingsIn(const std::string& path,
                                 SettingsFormat format);

  // The members that the package's "workspaces" name.
  const absl::StatusOr<Packages>& MembersOf(const Package& root);
  // The same without exclusions, which Yarn 1 ignores.
  const absl::StatusOr<Packages>& YarnMembersOf(const Package& root);
  // Those that a folder's pnpm-workspace.yaml names, or else all beneath it.
  const absl::StatusOr<Packages>& PnpmMembersOf(const std::string& directory,
                                                const SettingsFile* workspace);

 private:
  absl::StatusOr<std::string> Read(const std::string& path, size_t limit);

  const Scope& scope_;
  absl::node_hash_map<std::string, std::optional<FileAccess::Located>> located_;
  absl::node_hash_map<std::string, Package> packages_;
  absl::node_hash_map<std::string, SettingsFile> settings_;
  absl::node_hash_map<const Package*, absl::StatusOr<Packages>> members_;
  absl::node_hash_map<const Package*, absl::StatusOr<Packages>> yarn_members_;
  absl::node_hash_map<std::string, absl::StatusOr<Packages>> pnpm_members_;
};

// Whether one of a policy's patterns matches.
bool IsListed(const google::protobuf::RepeatedPtrField<std::string>& patterns,
              absl::string_view name);

// The packages in the folders that a workspace's globs name. "!" excludes.
// Looking at over a million folder entries is ResourceExhausted.
absl::StatusOr<Packages> FindMembers(ProjectFiles& files,
                                     const std::string& root,
                                     std::span<const std::string> patterns);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_PROJECT_FILES_H_
