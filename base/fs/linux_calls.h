#ifndef BAILIFF_BASE_FS_LINUX_CALLS_H_
#define BAILIFF_BASE_FS_LINUX_CALLS_H_

// What files and folders have in common on Linux. For this folder only.

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/fs/file.h"

namespace bailiff::fs {

inline absl::Status LastError() {
  const int error = errno;
  absl::StatusCode code = absl::ErrnoToStatusCode(error);
  if (error == EXDEV) code = absl::StatusCode::kUnimplemented;
  if (error == EFBIG) code = absl::StatusCode::kResourceExhausted;
  return {code, std::generic_category().message(error)};
}

inline absl::Status Checked(int64_t result) {
  return result < 0 ? LastError() : absl::OkStatus();
}

// Only what Bailiff has just made gets a mode, so these two errors mean a file
// system that has none, such as FAT.
inline absl::Status CheckedModeChange(int result) {
  return Checked(result < 0 && (errno == EPERM || errno == ENOTSUP) ? 0
                                                                    : result);
}

// For the calls that take no O_PATH descriptor.
inline std::string ProcPath(const Handle& handle) {
  return absl::StrCat("/proc/self/fd/", handle.get());
}

inline FileType TypeOfMode(mode_t mode) {
  if (S_ISREG(mode)) return FileType::kRegular;
  if (S_ISDIR(mode)) return FileType::kDirectory;
  if (S_ISLNK(mode)) return FileType::kSymlink;
  return S_ISSOCK(mode) ? FileType::kSocket : FileType::kOther;
}

inline Metadata ToMetadata(const struct stat& info) {
  return {.id = {info.st_dev, info.st_ino},
          .type = TypeOfMode(info.st_mode),
          .mode = info.st_mode & 07777,
          .size = static_cast<uint64_t>(info.st_size),
          .links = info.st_nlink,
          .accessed = absl::TimeFromTimespec(info.st_atim),
          .modified = absl::TimeFromTimespec(info.st_mtim),
          .changed = absl::TimeFromTimespec(info.st_ctim),
          .whiteout = S_ISCHR(info.st_mode) && info.st_rdev == 0};
}

inline std::array<timespec, 2> TimesOf(const Metadata& like) {
  return {absl::ToTimespec(like.accessed), absl::ToTimespec(like.modified)};
}

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_LINUX_CALLS_H_
