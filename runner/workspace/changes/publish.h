#ifndef BAILIFF_RUNNER_WORKSPACE_CHANGES_PUBLISH_H_
#define BAILIFF_RUNNER_WORKSPACE_CHANGES_PUBLISH_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/fs/directory.h"
#include "policy/files/changes/content.h"

namespace bailiff::workspace {

// Gives the name a new file or symlink, in one step. No command has that open,
// or another name for it. `path` is real.
absl::Status Publish(const std::string& path, const Content& content,
                     fs::Overwrite overwrite);

// Removes a file or symlink.
absl::Status Unpublish(const std::string& path);

// Whether `Publish` may be using this name just now.
bool IsScratchName(absl::string_view name);
inline constexpr char kScratchFragment[] = "/.bailiff-";

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_CHANGES_PUBLISH_H_
