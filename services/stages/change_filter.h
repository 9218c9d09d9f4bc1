#ifndef BAILIFF_SERVICES_STAGES_CHANGE_FILTER_H_
#define BAILIFF_SERVICES_STAGES_CHANGE_FILTER_H_

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "policy/files/file_access.h"
#include "runner/workspace/snapshot.h"
#include "services/stages/layers.h"

namespace bailiff::stage {

// Picks out the changes that must never reach the host: those that a mask would
// have stopped in an ordinary run, or the quarantine set aside afterwards. It
// judges the folders as they would be once the stage is applied.
class ChangeFilter {
 public:
  ChangeFilter(const FileAccess& files, const workspace::Snapshot& snapshot,
               const Layers& layers);

  // Empty if it may be applied.
  std::string RefusalOf(const Change& change);

 private:
  struct Place {
    // It is in a project, and the default names count here.
    bool project = false;
    bool searched = false;
    // What it is to git.
    bool git_folder = false;
    bool hooks = false;
    bool rebase = false;
    // For it and all that it holds.
    std::string refusal;
  };

  // `path` is as commands see it, and `change` names the layer.
  const Place& PlaceAt(const Change& change, const std::string& path);
  Place PlaceIn(const Place& parent, const Change& change,
                const std::string& path) const;
  std::string RefusalByName(const Place& folder, const Change& change,
                            const std::string& path) const;
  std::string RefusalForGit(const Place& folder, const Change& change,
                            const std::string& path);
  bool IsInertGitEntry(const Change& change, const std::string& path);
  bool AddsRebaseCommand(const Change& change, const std::string& path) const;

  // Where a path written in `file` leads, if that is a folder that the stage
  // adds. Otherwise "".
  std::string AddedFolderAt(absl::string_view text,
                            const std::string& file) const;
  std::string InUpper(const Change& change, const std::string& path) const;
  bool InEitherLayer(const Change& change, const std::string& folder,
                     absl::string_view name) const;

  const FileAccess& files_;
  const workspace::Snapshot& snapshot_;
  const Layers& layers_;
  absl::flat_hash_set<std::string> added_folders_;
  // Of the layer that was last asked about.
  absl::node_hash_map<std::string, Place> places_;
  uint32_t layer_ = 0;
};

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_CHANGE_FILTER_H_
