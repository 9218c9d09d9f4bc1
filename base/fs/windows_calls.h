#ifndef BAILIFF_BASE_FS_WINDOWS_CALLS_H_
#define BAILIFF_BASE_FS_WINDOWS_CALLS_H_

// What files and folders have in common on Windows. For this folder only.

#include <vector>

#include "absl/status/statusor.h"
#include "base/fs/file.h"
#include "base/win32.h"

namespace bailiff::fs {

absl::StatusOr<Metadata> MetadataOf(const Handle& file);
absl::StatusOr<FILE_BASIC_INFO> BasicInfo(const Handle& file);
// A field that is 0 stays as it is.
absl::Status SetBasicInfo(const Handle& file, FILE_BASIC_INFO info);
absl::Status SetTimesOf(const Handle& file, const Metadata& like);
absl::StatusOr<std::vector<char>> SecurityOf(const Handle& file,
                                             SECURITY_INFORMATION parts);

// FAT, some shares and Wine lack access lists, or the newer forms of renaming
// and deleting.
bool IsUnsupported(DWORD error);

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_WINDOWS_CALLS_H_
