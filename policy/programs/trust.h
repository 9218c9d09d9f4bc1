#ifndef BAILIFF_POLICY_PROGRAMS_TRUST_H_
#define BAILIFF_POLICY_PROGRAMS_TRUST_H_

#include <string>

#include "absl/strings/string_view.h"
#include "policy/files/file_access.h"

namespace bailiff {

// Whether the host put the file at this real path, and no command could have.
// Touches no disk.
bool IsHostsOwn(const FileAccess& files, absl::string_view real_path);

// Whether a file called `real_name` calls itself `name` too: the same name, or
// the same without part of a dotted version, as python3.11 is python3.
bool IsOwnName(absl::string_view name, absl::string_view real_name);

// Whether `path` leads to `real_path` through the host's own links alone.
bool IsHostsLink(const FileAccess& files, std::string path,
                 absl::string_view real_path);

// Whether a command could have made no part of this absolute path. That matters
// for a script, whose interpreter is handed the path: a link to it may be moved
// before the interpreter opens it, or lie in a folder named "--eval=CODE".
bool IsHostsSpelling(const FileAccess& files, absl::string_view path);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_TRUST_H_
