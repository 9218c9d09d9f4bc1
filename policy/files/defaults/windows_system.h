#ifndef BAILIFF_POLICY_FILES_DEFAULTS_WINDOWS_SYSTEM_H_
#define BAILIFF_POLICY_FILES_DEFAULTS_WINDOWS_SYSTEM_H_

// What system_paths.h and toolchains.h find, for a host that runs Windows.

#include <string>
#include <vector>

#include "base/host.h"
#include "policy/files/defaults/toolchains.h"
#include "policy/files/wish.h"

namespace bailiff {

// The folder of Windows itself, as the host's variables spell it.
std::string WindowsFolder(const Host& host);

// The entries of the host's PATH that do not depend on the working directory.
std::vector<std::string> WindowsPathFolders(const Host& host);

// The real path of Git for Windows, or "" if the host has none outside
// `untrusted`.
std::string FindGitRoot(const Host& host,
                        const std::vector<std::string>& untrusted);

// The folders of Windows and of installed programs.
std::vector<Wish> WindowsSystemWishes(const Host& host);

// The folders on the host's PATH, and Git's.
Toolchains FindWindowsToolchains(const Host& host, const std::string& home,
                                 const std::string& git_root,
                                 const std::vector<std::string>& untrusted);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_DEFAULTS_WINDOWS_SYSTEM_H_
