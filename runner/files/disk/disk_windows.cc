#include "base/win32.h"

// After <windows.h>.
#include <sddl.h>
#include <winioctl.h>
#include <winternl.h>

#include <algorithm>
#include <cstring>

#include "base/path.h"
#include "base/status_macros.h"
#include "policy/windows/names.h"
#include "runner/files/disk/disk.h"

namespace bailiff::disk {
namespace {

using win32::Raw;

// From Windows 10 on. With POSIX semantics a name goes at once, even while its
// file is open.
constexpr ULONG kRenameEx = 65;
constexpr ULONG kDispositionEx = 64;
constexpr ULONG kReplaceOrDelete = 0x1;
constexpr ULONG kPosixSemantics = 0x2;
constexpr ULONG kIgnoreReadOnly = 0x10;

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

// It opens a reparse point as itself.
absl::StatusOr<Handle> OpenEntry(const Handle& folder, const std::string& name,
                                 DWORD access, ULONG disposition = FILE_OPEN,
                                 ULONG options = 0) {
  if (name == ".") return win32::OpenAt(folder, "", access, FILE_OPEN, options);
  if (const absl::string_view problem = windows::NameProblem(name);
      !problem.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("the name ", problem));
  }
  return win32::OpenAt(folder, name, access, disposition, options);
}

absl::StatusOr<FILE_BASIC_INFO> BasicInfo(const Handle& file) {
  FILE_BASIC_INFO info{};
  RETURN_IF_ERROR(
      win32::Check(GetFileInformationByHandleEx(Raw(file), FileBasicInfo, &info,
                                                sizeof info),
                   "examine"));
  return info;
}

// A field that is 0 stays as it is.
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

std::string SidText(PSID sid) {
  wchar_t* wide = nullptr;
  if (sid == nullptr || !ConvertSidToStringSidW(sid, &wide)) return "";
  std::string text = win32::Narrow(wide);
  LocalFree(wide);
  return text;
}

DWORD SetInformation(const Handle& file, ULONG kind, void* data, size_t size) {
  IO_STATUS_BLOCK progress{};
  return RtlNtStatusToDosError(
      NtSetInformationFile(Raw(file), &progress, data, size,
                           static_cast<FILE_INFORMATION_CLASS>(kind)));
}

// FAT, some shares and Wine lack the newer forms of renaming and deleting.
bool IsUnsupported(DWORD error) {
  return error == ERROR_INVALID_PARAMETER || error == ERROR_NOT_SUPPORTED ||
         error == ERROR_INVALID_FUNCTION || error == ERROR_CALL_NOT_IMPLEMENTED;
}

absl::Status StatusOfCode(DWORD error, absl::string_view what) {
  if (error == ERROR_NOT_SAME_DEVICE) {
    return absl::UnimplementedError("it is on another volume");
  }
  return error == ERROR_SUCCESS ? absl::OkStatus() : win32::Error(error, what);
}

OVERLAPPED AtOffset(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

}  // namespace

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

bool File::TryLock() const {
  // Far past the end, since a lock here keeps readers out of its range.
  OVERLAPPED place = AtOffset(uint64_t{1} << 62);
  return LockFileEx(Raw(handle_),
                    LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1,
                    0, &place);
}

absl::StatusOr<Directory> Directory::Open(const std::string& real_path) {
  ASSIGN_OR_RETURN(
      Handle handle,
      win32::Open(real_path, FILE_TRAVERSE | FILE_READ_ATTRIBUTES));
  Directory folder(std::move(handle));
  const std::string reached = folder.HostPath();
  if (IsWithin(reached, real_path) && IsWithin(real_path, reached))
    return folder;
  return absl::NotFoundError("a link is on the way to it");
}

std::string Directory::HostPath() const {
  return win32::PathOf(handle_).value_or("");
}

absl::StatusOr<Directory::Entry> Directory::Inspect(
    const std::string& name) const {
  ASSIGN_OR_RETURN(const Handle entry, OpenEntry(handle_, name, 0));
  ASSIGN_OR_RETURN(const Metadata metadata, MetadataOf(entry));
  if (name == ".") return Entry{name, metadata};
  // It has the long name, in the case that the disk has.
  ASSIGN_OR_RETURN(const std::string path, win32::PathOf(entry));
  if (DirName(path) != HostPath()) {
    return absl::PermissionDeniedError("it leads out of its folder");
  }
  return Entry{std::string(BaseName(path)), metadata};
}

absl::StatusOr<Owner> Directory::OwnerOf(const std::string& name) const {
  ASSIGN_OR_RETURN(const Handle entry, OpenEntry(handle_, name, READ_CONTROL));
  ASSIGN_OR_RETURN(std::vector<char> descriptor,
                   SecurityOf(entry, OWNER_SECURITY_INFORMATION |
                                         GROUP_SECURITY_INFORMATION));
  PSID user = nullptr;
  PSID group = nullptr;
  BOOL by_default = FALSE;
  GetSecurityDescriptorOwner(descriptor.data(), &user, &by_default);
  GetSecurityDescriptorGroup(descriptor.data(), &group, &by_default);
  return Owner{SidText(user), SidText(group)};
}

absl::StatusOr<std::string> Directory::ReadLink(const std::string& name) const {
  ASSIGN_OR_RETURN(const Handle link, OpenEntry(handle_, name, 0));
  return win32::LinkText(link);
}

absl::StatusOr<std::vector<DirectoryEntry>> Directory::List(size_t most) const {
  ASSIGN_OR_RETURN(const Handle folder,
                   OpenEntry(handle_, ".", FILE_LIST_DIRECTORY, FILE_OPEN,
                             FILE_DIRECTORY_FILE));
  std::vector<DirectoryEntry> entries;
  alignas(FILE_ID_BOTH_DIR_INFO) char buffer[32 << 10];
  while (GetFileInformationByHandleEx(Raw(folder), FileIdBothDirectoryInfo,
                                      buffer, sizeof buffer)) {
    for (size_t at = 0, step = 1; step != 0; at += step) {
      const auto& entry =
          *reinterpret_cast<FILE_ID_BOTH_DIR_INFO*>(buffer + at);
      step = entry.NextEntryOffset;
      std::string name = win32::Narrow(
          {entry.FileName, entry.FileNameLength / sizeof(wchar_t)});
      if (name == "." || name == "..") continue;
      // A reparse point has its tag in place of the size of its attributes.
      entries.push_back(
          {std::move(name), win32::TypeOf(entry.FileAttributes, entry.EaSize)});
    }
    if (entries.size() > most) return TooManyEntries(most);
  }
  const DWORD error = GetLastError();
  if (error == ERROR_NO_MORE_FILES || error == ERROR_FILE_NOT_FOUND)
    return entries;
  return win32::Error(error, "list");
}

absl::Status Directory::CheckWritable(const std::string& name) const {
  // What may be removed from a folder is up to each entry's access list.
  if (name == ".") return absl::OkStatus();
  ASSIGN_OR_RETURN(const Handle file,
                   OpenEntry(handle_, name, FILE_WRITE_DATA));
  ASSIGN_OR_RETURN(const FILE_BASIC_INFO info, BasicInfo(file));
  if ((info.FileAttributes & FILE_ATTRIBUTE_READONLY) == 0)
    return absl::OkStatus();
  return absl::PermissionDeniedError("it is read-only");
}

absl::StatusOr<Directory> Directory::OpenDirectory(
    const std::string& name) const {
  ASSIGN_OR_RETURN(Handle child, OpenEntry(handle_, name, FILE_TRAVERSE));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(child));
  if (info.type == FileType::kDirectory) return Directory(std::move(child));
  return absl::NotFoundError("Not a directory");
}

absl::StatusOr<File> Directory::OpenFile(const std::string& name, Access access,
                                         Metadata* found) const {
  DWORD rights = GENERIC_READ;
  if (access == Access::kReadWrite) rights |= GENERIC_WRITE;
  if (access == Access::kAppend) rights |= FILE_APPEND_DATA;
  ASSIGN_OR_RETURN(Handle file, OpenEntry(handle_, name, rights));
  ASSIGN_OR_RETURN(const Metadata metadata, MetadataOf(file));
  ASSIGN_OR_RETURN(const FILE_BASIC_INFO basic, BasicInfo(file));
  if (metadata.type != FileType::kRegular) return NotARegularFile();
  if ((basic.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
    // No link, but a file whose content a driver supplies, as OneDrive's does.
    constexpr DWORD kShared =
        FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    ASSIGN_OR_RETURN(
        file, win32::Adopt(ReOpenFile(Raw(file), rights, kShared, 0), "open"));
    ASSIGN_OR_RETURN(const FileInfo reopened, Stat(file));
    if (reopened.id != metadata.id) return NotARegularFile();
  }
  if (found != nullptr) *found = metadata;
  return File(std::move(file));
}

absl::Status Directory::MakeDirectory(const std::string& name, uint32_t) const {
  return OpenEntry(handle_, name, FILE_LIST_DIRECTORY, FILE_CREATE,
                   FILE_DIRECTORY_FILE)
      .status();
}

absl::StatusOr<File> Directory::MakeFile(const std::string& name,
                                         uint32_t) const {
  ASSIGN_OR_RETURN(
      Handle file,
      OpenEntry(handle_, name, GENERIC_READ | GENERIC_WRITE | WRITE_DAC,
                FILE_CREATE, FILE_NON_DIRECTORY_FILE));
  return File(std::move(file));
}

absl::Status Directory::MakeSymlink(const std::string&,
                                    const std::string&) const {
  return absl::UnimplementedError("on Windows a link is made only as a copy");
}

absl::Status Directory::CopySymlink(const std::string& name,
                                    const Directory& to,
                                    const std::string& new_name) const {
  ASSIGN_OR_RETURN(const Handle link, OpenEntry(handle_, name, 0));
  ASSIGN_OR_RETURN(const FILE_BASIC_INFO info, BasicInfo(link));
  std::vector<char> data(MAXIMUM_REPARSE_DATA_BUFFER_SIZE);
  DWORD size = 0;
  RETURN_IF_ERROR(
      win32::Check(DeviceIoControl(Raw(link), FSCTL_GET_REPARSE_POINT, nullptr,
                                   0, data.data(), data.size(), &size, nullptr),
                   "read the link"));
  const bool folder = (info.FileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  ASSIGN_OR_RETURN(
      const Handle copy,
      OpenEntry(to.handle_, new_name, GENERIC_WRITE, FILE_CREATE,
                folder ? FILE_DIRECTORY_FILE : FILE_NON_DIRECTORY_FILE));
  absl::Status made = win32::Check(
      DeviceIoControl(Raw(copy), FSCTL_SET_REPARSE_POINT, data.data(), size,
                      nullptr, 0, &size, nullptr),
      "make the link");
  if (!made.ok()) to.Remove(new_name, FileType::kSymlink).IgnoreError();
  return made;
}

std::optional<File> Directory::MakeUnnamedFile(uint32_t) const {
  return std::nullopt;
}

absl::Status Directory::GiveName(const File&, const std::string&) const {
  return absl::UnimplementedError("every file has a name on Windows");
}

absl::Status Directory::Rename(const std::string& name, const Directory& to,
                               const std::string& new_name,
                               Overwrite overwrite) const {
  // This also judges the new name.
  const absl::Status there = OpenEntry(to.handle_, new_name, 0).status();
  if (!there.ok() && !absl::IsNotFound(there)) return there;
  ASSIGN_OR_RETURN(const Handle entry, OpenEntry(handle_, name, DELETE));
  const std::wstring wide = win32::Wide(new_name);
  const bool replace = overwrite == Overwrite::kYes;
  struct {
    ULONG flags;
    HANDLE folder;
    ULONG name_bytes;
    wchar_t name[MAX_PATH];
  } request{replace ? kReplaceOrDelete | kPosixSemantics : 0, Raw(to.handle_)};
  if (wide.size() > MAX_PATH) return win32::Error(ERROR_INVALID_NAME, "rename");
  request.name_bytes = wide.copy(request.name, MAX_PATH) * sizeof(wchar_t);
  DWORD error = SetInformation(entry, kRenameEx, &request, sizeof request);
  if (IsUnsupported(error)) {
    request.flags = replace ? kReplaceOrDelete : 0;
    error =
        SetInformation(entry, FileRenameInformation, &request, sizeof request);
  }
  return StatusOfCode(error, "rename");
}

absl::Status Directory::Remove(const std::string& name, FileType) const {
  ASSIGN_OR_RETURN(const Handle entry,
                   OpenEntry(handle_, name, DELETE | FILE_WRITE_ATTRIBUTES));
  ULONG flags = kReplaceOrDelete | kPosixSemantics | kIgnoreReadOnly;
  DWORD error = SetInformation(entry, kDispositionEx, &flags, sizeof flags);
  if (IsUnsupported(error)) {
    SetBasicInfo(entry, {.FileAttributes = FILE_ATTRIBUTE_NORMAL})
        .IgnoreError();
    BOOLEAN yes = TRUE;
    error = SetInformation(entry, FileDispositionInformation, &yes, sizeof yes);
  }
  return StatusOfCode(error, "remove");
}

absl::Status Directory::SetMode(uint32_t) const { return absl::OkStatus(); }

absl::Status Directory::SetTimes(const std::string& name,
                                 const Metadata& like) const {
  ASSIGN_OR_RETURN(const Handle entry,
                   OpenEntry(handle_, name, FILE_WRITE_ATTRIBUTES));
  return SetTimesOf(entry, like);
}

// Not every file system lets a folder be flushed.
absl::Status Directory::Sync() const {
  const absl::StatusOr<Handle> folder = OpenEntry(handle_, ".", FILE_ADD_FILE);
  if (folder.ok()) FlushFileBuffers(Raw(*folder));
  return absl::OkStatus();
}

// Nothing here asks for backup or restore privileges.
absl::StatusOr<Unprivileged> Unprivileged::Become() { return Unprivileged(0); }

Unprivileged::~Unprivileged() = default;

}  // namespace bailiff::disk
