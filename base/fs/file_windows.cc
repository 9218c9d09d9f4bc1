#include <vector>

#include "base/fs/file.h"
#include "base/fs/windows_calls.h"
#include "base/status_macros.h"
#include "base/win32.h"

namespace bailiff::fs {
namespace {

using win32::Raw;

// Windows counts in 100 ns from the year 1601.
constexpr absl::Duration kBeforeUnixEpoch = absl::Seconds(11'644'473'600);

absl::Time FromTicks(LARGE_INTEGER ticks) {
  return absl::UnixEpoch() - kBeforeUnixEpoch +
         absl::Nanoseconds(100) * ticks.QuadPart;
}

LARGE_INTEGER ToTicks(absl::Time time) {
  return {.QuadPart = (time - absl::UnixEpoch() + kBeforeUnixEpoch) /
                      absl::Nanoseconds(100)};
}

OVERLAPPED AtOffset(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

}  // namespace

absl::StatusOr<FILE_BASIC_INFO> BasicInfo(const Handle& file) {
  FILE_BASIC_INFO info{};
  RETURN_IF_ERROR(
      win32::Check(GetFileInformationByHandleEx(Raw(file), FileBasicInfo, &info,
                                                sizeof info),
                   "examine"));
  return info;
}

absl::Status SetBasicInfo(const Handle& file, FILE_BASIC_INFO info) {
  return win32::Check(
      SetFileInformationByHandle(Raw(file), FileBasicInfo, &info, sizeof info),
      "set the times or attributes");
}

absl::Status SetTimesOf(const Handle& file, const Metadata& like) {
  return SetBasicInfo(file, {.LastAccessTime = ToTicks(like.accessed),
                             .LastWriteTime = ToTicks(like.modified)});
}

absl::StatusOr<Metadata> MetadataOf(const Handle& file) {
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  ASSIGN_OR_RETURN(const FILE_BASIC_INFO times, BasicInfo(file));
  return Metadata{.id = info.id,
                  .type = info.type,
                  .mode = info.permissions,
                  .size = info.size,
                  .links = info.links,
                  .accessed = FromTicks(times.LastAccessTime),
                  .modified = FromTicks(times.LastWriteTime),
                  .changed = absl::FromUnixNanos(info.changed_ns)};
}

absl::StatusOr<std::vector<char>> SecurityOf(const Handle& file,
                                             SECURITY_INFORMATION parts) {
  DWORD size = 0;
  GetKernelObjectSecurity(Raw(file), parts, nullptr, 0, &size);
  std::vector<char> descriptor(size);
  RETURN_IF_ERROR(win32::Check(
      GetKernelObjectSecurity(Raw(file), parts, descriptor.data(), size, &size),
      "read the owner or the access list"));
  return descriptor;
}

bool IsUnsupported(DWORD error) {
  return error == ERROR_INVALID_PARAMETER || error == ERROR_NOT_SUPPORTED ||
         error == ERROR_INVALID_FUNCTION || error == ERROR_CALL_NOT_IMPLEMENTED;
}

absl::StatusOr<Metadata> File::Inspect() const { return MetadataOf(handle_); }

absl::StatusOr<size_t> File::ReadAt(uint64_t offset,
                                    std::span<char> buffer) const {
  OVERLAPPED place = AtOffset(offset);
  DWORD count = 0;
  if (::ReadFile(Raw(handle_), buffer.data(), buffer.size(), &count, &place) ||
      GetLastError() == ERROR_HANDLE_EOF) {
    return count;
  }
  return win32::LastError("read");
}

absl::Status File::WriteAt(uint64_t offset, absl::string_view bytes) const {
  for (DWORD count = 0; !bytes.empty(); offset += count) {
    OVERLAPPED place = AtOffset(offset);
    RETURN_IF_ERROR(win32::Check(
        WriteFile(Raw(handle_), bytes.data(), bytes.size(), &count, &place),
        "write"));
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status File::Resize(uint64_t size) const {
  FILE_END_OF_FILE_INFO end{{.QuadPart = static_cast<LONGLONG>(size)}};
  return win32::Check(SetFileInformationByHandle(
                          Raw(handle_), FileEndOfFileInfo, &end, sizeof end),
                      "resize");
}

absl::Status File::Sync() const {
  return win32::Check(FlushFileBuffers(Raw(handle_)), "flush");
}

// Of a new file. All that a mode can say here is "read-only".
absl::Status File::SetMode(uint32_t mode) const {
  if ((mode & 0200) != 0) return absl::OkStatus();
  return SetBasicInfo(handle_, {.FileAttributes = FILE_ATTRIBUTE_READONLY});
}

absl::Status File::SetTimes(const Metadata& like) const {
  return SetTimesOf(handle_, like);
}

absl::Status File::TakePermissionsOf(const File& other) const {
  ASSIGN_OR_RETURN(std::vector<char> list,
                   SecurityOf(other.handle_, DACL_SECURITY_INFORMATION));
  if (!SetKernelObjectSecurity(Raw(handle_), DACL_SECURITY_INFORMATION,
                               list.data()) &&
      !IsUnsupported(GetLastError())) {
    return win32::LastError("set the access list");
  }
  ASSIGN_OR_RETURN(const FILE_BASIC_INFO old, BasicInfo(other.handle_));
  return SetBasicInfo(handle_, {.FileAttributes = old.FileAttributes &
                                                  (FILE_ATTRIBUTE_HIDDEN |
                                                   FILE_ATTRIBUTE_SYSTEM)});
}

bool File::ShareContentOf(const File&) const { return false; }

bool File::TryLock() const {
  // Far past the end, since a lock here keeps readers out of its range.
  OVERLAPPED place = AtOffset(uint64_t{1} << 62);
  return LockFileEx(Raw(handle_),
                    LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1,
                    0, &place);
}

}  // namespace bailiff::fs
