#ifndef BAILIFF_BASE_PATH_H_
#define BAILIFF_BASE_PATH_H_

// Paths as text. Nothing here looks at the disk or knows of symlinks.

#include <string>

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

// Whether `path` is `folder` or lies beneath it. Both must be clean.
bool IsWithin(absl::string_view path, absl::string_view folder);

// `path` as seen from `folder` ("." for the folder), or whole if it is outside.
absl::string_view RelativeTo(absl::string_view path, absl::string_view folder);

}  // namespace bailiff

#endif  // BAILIFF_BASE_PATH_H_
