#ifndef BAILIFF_POLICY_WINDOWS_PATHS_H_
#define BAILIFF_POLICY_WINDOWS_PATHS_H_

// Where a path leads on Windows, as text. Results have the shape of
// base/path.h. Nothing here looks at the disk.

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::windows {

// The drive or the share that a clean path lies on: "/C:" or
// "/UNC/server/share". Empty if it has neither.
absl::string_view VolumeOf(absl::string_view path);

// Whether it lies on another machine, which even a look would contact.
bool IsOnShare(absl::string_view path);

// Whether a word is a path, and not a name to search for.
bool HasFolder(absl::string_view word);

// Whether it leads to the same place from any folder of a drive.
bool IsRooted(absl::string_view text);

// Why a path is not that of a plain file: see NameProblem. Empty if it is.
std::string PathProblem(absl::string_view path);

// The clean path that a program in `folder` opens by `text`. As in Windows,
// ".." goes by the text and stops at the volume. Fails if there is a problem.
absl::StatusOr<std::string> ResolvePath(absl::string_view folder,
                                        absl::string_view text);

// A path of Git Bash as text for ResolvePath: "/c/a" is "c:/a", and "/bin" lies
// in `git_root`. Nothing if only the shell's table of mounts could tell.
std::optional<std::string> FromBashPath(absl::string_view text,
                                        absl::string_view git_root);

// The entries of a PATH, without quotes or empty ones.
std::vector<std::string> SplitPathList(absl::string_view list);

}  // namespace bailiff::windows

#endif  // BAILIFF_POLICY_WINDOWS_PATHS_H_
