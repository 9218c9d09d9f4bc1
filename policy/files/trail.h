#ifndef BAILIFF_POLICY_FILES_TRAIL_H_
#define BAILIFF_POLICY_FILES_TRAIL_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/platform.h"

namespace bailiff {

// Where a path of the host leads, and through which symlinks.
struct Trail {
  struct Link {
    std::string path;  // No parent is a symlink.
    std::string text;
  };

  // The real path. Past a name that is missing, the rest is joined as text.
  std::string end;
  // Empty if nothing is there.
  std::optional<FileInfo> info;
  std::vector<Link> links;
};

// `path` is absolute, or relative to `folder`, which is a real path. On Windows
// the end has the long names and the letter case of the disk, and the trail
// stops at a link to another machine.
Trail FollowTrail(absl::string_view path, absl::string_view folder = "/",
                  const Platform& platform = kThisPlatform);

// Whether the folder has an entry of this name, in any letter case.
bool HasEntryOnWindows(const std::string& folder, absl::string_view name);

// ReadFile, but only if no symlink is on the way.
absl::StatusOr<std::string> ReadUnlinkedFile(const std::string& path,
                                             size_t limit);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_TRAIL_H_
