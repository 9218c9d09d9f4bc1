#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_VOLUMES_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_VOLUMES_H_

// A token confines nothing on a volume that keeps no access lists.

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace bailiff::win32 {

// Refuses a path on FAT, exFAT or a network share.
absl::Status CheckVolumeConfines(const std::string& path);

// This machine's drives that any process can write to, such as "E:".
std::vector<std::string> UnconfinedDrives();

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_VOLUMES_H_
