#include "services/stages/left_out.h"

#include "absl/strings/str_cat.h"
#include "base/fs/remove.h"
#include "base/status_macros.h"
#include "runner/workspace/changes/held_batch.h"

namespace bailiff::stage {
namespace {

std::string QuarantineIn(const std::string& records_folder) {
  return JoinPath(records_folder, workspace::kHeldFolder);
}

bool LeavesOutContent(const Layers& layers,
                      const std::vector<Standing>& standings) {
  for (int i = 0; i < layers.manifest.changes_size(); ++i) {
    if (standings[i].blocked() && Exists(layers.manifest.changes(i).after())) {
      return true;
    }
  }
  return false;
}

// This only saves room. A folder that still holds something stays.
void DropWhatIsApplied(const std::string& kept, const Layers& layers,
                       const std::vector<Standing>& standings) {
  for (int i = layers.manifest.changes_size() - 1; i >= 0; --i) {
    const Change& change = layers.manifest.changes(i);
    if (standings[i].blocked() && Exists(change.after())) continue;
    layers.Of(change)
        .upper.Remove(change.path(), IsFolder(change.after()))
        .IgnoreError();
  }
  for (size_t i = 0; i < layers.open.size(); ++i) {
    fs::RemoveTree(absl::StrCat(kept, "/", i, "/work")).IgnoreError();
  }
}

}  // namespace

std::string PlaceOfLeftOut(const std::string& records_folder,
                           const std::string& stage_id, const Change& change) {
  return absl::StrCat(QuarantineIn(records_folder), "/", stage_id, "/",
                      change.layer(), "/upper/", change.path());
}

absl::Status RetireStage(const std::string& records_folder,
                         const StageFolder& folder, const Layers& layers,
                         const std::vector<Standing>& standings) {
  if (!LeavesOutContent(layers, standings)) {
    // What cannot be removed now is swept up later.
    folder.Remove().IgnoreError();
    return absl::OkStatus();
  }
  const std::string path = QuarantineIn(records_folder);
  ASSIGN_OR_RETURN(const fs::Directory quarantine, fs::Directory::Make(path));
  ASSIGN_OR_RETURN(
      const fs::Directory store,
      fs::Directory::Open(std::string(DirName(folder.tree.path()))));
  // One rename needs no room, and takes what lies too deep to be listed.
  RETURN_IF_ERROR(fs::About(path, store.Rename(folder.id, quarantine, folder.id,
                                               fs::Overwrite::kNo)));
  // A call that opened the folder before it moved must find no stage in it.
  folder.RemoveRecords().IgnoreError();
  DropWhatIsApplied(JoinPath(path, folder.id), layers, standings);
  return absl::OkStatus();
}

}  // namespace bailiff::stage
