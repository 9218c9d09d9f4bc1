#ifndef BAILIFF_SERVICES_FILES_DISK_HANDLE_FACTS_H_
#define BAILIFF_SERVICES_FILES_DISK_HANDLE_FACTS_H_

// What files and folders have in common on Windows. For Windows sources only.

#include <vector>

#include "absl/status/statusor.h"
#include "base/win32.h"
#include "services/files/disk/disk.h"

namespace bailiff::disk {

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

}  // namespace bailiff::disk

#endif  // BAILIFF_SERVICES_FILES_DISK_HANDLE_FACTS_H_
