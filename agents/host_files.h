#ifndef BAILIFF_AGENTS_HOST_FILES_H_
#define BAILIFF_AGENTS_HOST_FILES_H_

// Files as the user's own programs see them, symlinks and all.

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::agents {

// Where an absolute path leads, though its end, or a link's target, be missing.
// A way through /proc is an error, since it differs from process to process.
// The symlinks on the way are added to `passed`. A relative path starts at the
// real path `reached`.
absl::StatusOr<std::string> FollowLinks(
    absl::string_view path, std::vector<std::string>* passed = nullptr,
    std::string reached = "/");

// Nothing if there is no such file.
absl::StatusOr<std::optional<std::string>> ReadIfThere(const std::string& path);

// Writes where the path leads, and keeps that file's mode, owners and other
// names. A new one is for this user alone.
absl::Status SaveFile(const std::string& path, absl::string_view content);

// Removes the name, which need not be there.
absl::Status RemoveFile(const std::string& path);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOST_FILES_H_
