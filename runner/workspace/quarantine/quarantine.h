#ifndef BAILIFF_RUNNER_WORKSPACE_QUARANTINE_QUARANTINE_H_
#define BAILIFF_RUNNER_WORKSPACE_QUARANTINE_QUARANTINE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/access.pb.h"
#include "base/fs/directory.h"
#include "policy/files/file_access.h"
#include "policy/files/git/git_config.h"
#include "runner/workspace/search/search_tree.h"
#include "runner/workspace/snapshot.h"

namespace bailiff::workspace {

// Sets aside what one run made under protected names. Nothing is deleted.
class Quarantine {
 public:
  Quarantine(const FileAccess& files, const SearchTree& tree)
      : files_(files), tree_(tree) {}

  // Sets aside all of it, or for git's own files what would execute. `trusted`
  // are the settings that a config file had before.
  absl::Status Vet(const std::string& path, const Snapshot::Guarded& guarded,
                   const std::vector<GitSetting>& trusted);

  std::vector<v1::Quarantined>& reports() { return reports_; }

  // Leaves `replacement` in its place, if there is one.
  absl::Status SetAside(const std::string& path, absl::string_view explanation,
                        const std::optional<std::string>& replacement = {});

 private:
  absl::Status VetHooks(const std::string& path, absl::string_view why);
  absl::Status VetConfig(const std::string& path,
                         const std::vector<GitSetting>& trusted);
  bool IsSoundPointer(const std::string& path, GitRole role) const;
  absl::StatusOr<std::string> Move(const fs::Directory& parent,
                                   const std::string& path);

  const FileAccess& files_;
  const SearchTree& tree_;
  std::string batch_;
  std::vector<v1::Quarantined> reports_;
};

// A name that no other call gives. Later names sort later.
std::string UniqueName();

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_QUARANTINE_QUARANTINE_H_
