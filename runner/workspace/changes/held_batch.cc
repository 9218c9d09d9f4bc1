#include "runner/workspace/changes/held_batch.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/unique_name.h"

namespace bailiff::workspace {

std::string HeldBatch::PlaceOf(absl::string_view path) {
  if (folder_.empty()) {
    folder_ = absl::StrCat(files_.records_folder(), "/", kHeldFolder, "/",
                           UniqueName());
  }
  std::string inside;
  if (IsWithin(path, files_.workspace())) {
    inside =
        absl::StrCat(kHeldOfWorkspace, path.substr(files_.workspace().size()));
  } else {
    // A drive's colon cannot be part of a name.
    inside = absl::StrCat(kHeldOfOutside,
                          files_.platform().has_drive_letters
                              ? absl::StrReplaceAll(path, {{":", ""}})
                              : path);
  }
  return JoinPath(folder_, inside);
}

absl::StatusOr<std::string> HeldBatch::MakePlaceFor(absl::string_view path) {
  std::string place = PlaceOf(path);
  ASSIGN_OR_RETURN(const fs::Directory batch, fs::Directory::Make(folder_));
  RETURN_IF_ERROR(
      batch.MakeBeneath(DirName(RelativeTo(place, folder_))).status());
  return place;
}

}  // namespace bailiff::workspace
