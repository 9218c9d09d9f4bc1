#ifndef BAILIFF_BASE_PATH_H_
#define BAILIFF_BASE_PATH_H_

// Paths as text. Nothing here looks at the disk or knows of symlinks.
//
// Inside Bailiff every platform's paths have one shape: C:\Users is
// "/C:/Users", and \\server\share is "/UNC/server/share".

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff {

bool IsAbsolute(absl::string_view path);

// `path` itself if it is absolute.
std::string JoinPath(absl::string_view folder, absl::string_view path);

// What follows the last slash.
absl::string_view BaseName(absl::string_view path);

// What precedes the last slash: "/" for "/a", and "." for "a".
absl::string_view DirName(absl::string_view path);

// Without repeated or trailing slashes, ".", and each "name/..".
std::string CleanPath(absl::string_view path);

// Whether `path` is `folder` or lies beneath it. Both must be clean. On Windows
// the case of ASCII letters does not count.
bool IsWithin(absl::string_view path, absl::string_view folder);

// `path` as seen from `folder` ("." for the folder), or whole if it is outside.
absl::string_view RelativeTo(absl::string_view path, absl::string_view folder);

// Takes C:\a, C:/a, \\server\share, either after \\?\, a relative path, or one
// that is converted already. Refuses C:a, \a and devices, which name no file by
// themselves. It neither cleans the path nor judges its names.
absl::StatusOr<std::string> FromWindowsPath(absl::string_view text);

// "/C:/a" is C:\a and "/C:" is C:\. Any other path only gets backslashes.
std::string ToWindowsPath(absl::string_view path);

// For the edges: flags, requests, variables and results. They convert on
// Windows and change nothing elsewhere.
absl::StatusOr<std::string> PathFromUser(absl::string_view text);
std::string PathForUser(absl::string_view path);

}  // namespace bailiff

#endif  // BAILIFF_BASE_PATH_H_
