#include "base/win32.h"

// After <windows.h>.
#include <sddl.h>
#include <winioctl.h>
#include <winternl.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/fs/directory.h"
#include "base/fs/windows_calls.h"
#include "base/fs/windows_names.h"
#include "base/fs/wine.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::fs {
namespace {

using win32::Raw;

// From Windows 10 on. With POSIX semantics a name goes at once, even while its
// file is open.
constexpr ULONG kRenameEx = 65;
constexpr ULONG kDispositionEx = 64;
constexpr ULONG kReplaceOrDelete = 0x1;
constexpr ULONG kPosixSemantics = 0x2;
constexpr ULONG kIgnoreReadOnly = 0x10;

absl::Status CheckName(const std::string& name) {
  const absl::string_view problem = windows::NameProblem(name);
  if (problem.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the name ", problem));
}

// It opens a reparse point as itself. Any name will do, so that whatever a
// command has made can be moved and removed.
absl::StatusOr<Handle> OpenAnyEntry(const Handle& folder,
                                    const std::string& name, DWORD access) {
  return win32::OpenAt(folder, name == "." ? "" : name, access, FILE_OPEN, 0);
}

// Only a name that means the same file to every program.
absl::StatusOr<Handle> OpenEntry(const Handle& folder, const std::string& name,
                                 DWORD access, ULONG disposition = FILE_OPEN,
                                 ULONG options = 0) {
  if (name == ".") return win32::OpenAt(folder, "", access, FILE_OPEN, options);
  RETURN_IF_ERROR(CheckName(name));
  return win32::OpenAt(folder, name, access, disposition, options);
}

// The long name, in the case that the disk has. Wine follows the host's
// symlinks unasked, and that shows here.
absl::StatusOr<std::string> NameOnDisk(const Handle& folder,
                                       const Handle& entry) {
  ASSIGN_OR_RETURN(const std::string parent, win32::PathOf(folder));
  ASSIGN_OR_RETURN(const std::string path, win32::PathOf(entry));
  if (DirName(path) == parent) return std::string(BaseName(path));
  return absl::PermissionDeniedError("it leads out of its folder");
}

// Only by the name that the policy has judged, and by no alias.
absl::StatusOr<Handle> OpenExactly(const Handle& folder,
                                   const std::string& name, DWORD access) {
  ASSIGN_OR_RETURN(Handle entry, OpenEntry(folder, name, access));
  ASSIGN_OR_RETURN(const std::string spelled, NameOnDisk(folder, entry));
  if (spelled == name) return entry;
  return absl::PermissionDeniedError("it is another file's alias");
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

absl::Status StatusOfCode(DWORD error, absl::string_view what) {
  if (error == ERROR_NOT_SAME_DEVICE) {
    return absl::UnimplementedError("it is on another volume");
  }
  return error == ERROR_SUCCESS ? absl::OkStatus() : win32::Error(error, what);
}

absl::StatusOr<std::vector<ListedEntry>> ReadEntries(const Handle& folder,
                                                     size_t most) {
  std::vector<ListedEntry> entries;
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
      entries.push_back({std::move(name),
                         win32::TypeOf(entry.FileAttributes, entry.EaSize),
                         static_cast<uint64_t>(entry.FileId.QuadPart)});
    }
    if (entries.size() > most) return TooManyEntries(most);
  }
  const DWORD error = GetLastError();
  if (error == ERROR_NO_MORE_FILES || error == ERROR_FILE_NOT_FOUND)
    return entries;
  return win32::Error(error, "list");
}

absl::StatusOr<FileInfo> FolderInfo(const Handle& entry) {
  ASSIGN_OR_RETURN(const FileInfo info, Stat(entry));
  if (info.type == FileType::kDirectory) return info;
  return absl::NotFoundError("Not a directory");
}

absl::StatusOr<Handle> OpenToRemove(const Handle& folder,
                                    const std::string& name) {
  absl::StatusOr<Handle> entry =
      OpenAnyEntry(folder, name, DELETE | FILE_WRITE_ATTRIBUTES);
  if (!absl::IsPermissionDenied(entry.status())) return entry;
  if (win32::UnderWine()) {
    // Wine may not open a read-only file to write its attributes.
    ASSIGN_OR_RETURN(const std::string parent, win32::PathOf(folder));
    ASSIGN_OR_RETURN(const std::wstring path,
                     win32::SystemPath(JoinPath(parent, name)));
    SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  }
  return OpenAnyEntry(folder, name, DELETE);
}

}  // namespace

absl::StatusOr<Listing> ListFolder(const std::string& path) {
  ASSIGN_OR_RETURN(const Handle folder,
                   win32::Open(path, FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES,
                               OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT));
  ASSIGN_OR_RETURN(const FileInfo info, About(path, FolderInfo(folder)));
  ASSIGN_OR_RETURN(auto entries, About(path, ReadEntries(folder, SIZE_MAX)));
  return Listing{.inode = info.id.inode, .entries = std::move(entries)};
}

absl::StatusOr<Directory> Directory::Open(const std::string& real_path) {
  constexpr DWORD kAccess = FILE_TRAVERSE | FILE_READ_ATTRIBUTES;
  // Name by name from a drive, so that a link to a share is never connected to.
  const size_t top = real_path.find(':') == 2 ? 3 : real_path.size();
  ASSIGN_OR_RETURN(Handle handle,
                   win32::Open(real_path.substr(0, top), kAccess));
  RETURN_IF_ERROR(FolderInfo(handle).status());
  for (const absl::string_view name : absl::StrSplit(
           absl::ClippedSubstr(real_path, top), '/', absl::SkipEmpty())) {
    ASSIGN_OR_RETURN(handle, win32::OpenAt(handle, std::string(name), kAccess,
                                           FILE_OPEN, 0));
    RETURN_IF_ERROR(FolderInfo(handle).status());
  }
  Directory folder(std::move(handle));
  const std::string reached = folder.HostPath();
  if (IsWithin(reached, real_path) && IsWithin(real_path, reached))
    return folder;
  return absl::NotFoundError("a link is on the way to it");
}

absl::StatusOr<Directory> Directory::OpenBeneath(
    const std::string& path) const {
  ASSIGN_OR_RETURN(Directory folder, OpenDirectory("."));
  for (const absl::string_view name :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    ASSIGN_OR_RETURN(folder, folder.OpenDirectory(std::string(name)));
  }
  return folder;
}

std::string Directory::HostPath() const {
  return win32::PathOf(handle_).value_or("");
}

absl::StatusOr<Directory::Entry> Directory::Inspect(
    const std::string& name) const {
  ASSIGN_OR_RETURN(const Handle entry, OpenEntry(handle_, name, 0));
  ASSIGN_OR_RETURN(const Metadata metadata, MetadataOf(entry));
  if (name == ".") return Entry{name, metadata};
  ASSIGN_OR_RETURN(std::string spelled, NameOnDisk(handle_, entry));
  return Entry{std::move(spelled), metadata};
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

absl::StatusOr<Handle> Directory::OpenForListing() const {
  return OpenEntry(handle_, ".", FILE_LIST_DIRECTORY, FILE_OPEN,
                   FILE_DIRECTORY_FILE);
}

absl::StatusOr<std::vector<ListedEntry>> Directory::List(size_t most) const {
  ASSIGN_OR_RETURN(const Handle folder, OpenForListing());
  return ReadEntries(folder, most);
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
  ASSIGN_OR_RETURN(Handle child, OpenAnyEntry(handle_, name, FILE_TRAVERSE));
  RETURN_IF_ERROR(FolderInfo(child).status());
  if (name != "." && win32::UnderWine()) {
    RETURN_IF_ERROR(NameOnDisk(handle_, child).status());
  }
  return Directory(std::move(child));
}

absl::StatusOr<File> Directory::OpenFile(const std::string& name, Access access,
                                         Metadata* found) const {
  DWORD rights = GENERIC_READ;
  if (access == Access::kReadWrite) rights |= GENERIC_WRITE;
  if (access == Access::kAppend) rights |= FILE_APPEND_DATA;
  ASSIGN_OR_RETURN(Handle file, OpenExactly(handle_, name, rights));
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

absl::Status Directory::MakePrivateDirectory(const std::string& name) const {
  RETURN_IF_ERROR(CheckName(name));
  ASSIGN_OR_RETURN(auto security, win32::PrivateSecurity::Create());
  return win32::OpenAt(handle_, name, FILE_TRAVERSE, FILE_CREATE,
                       FILE_DIRECTORY_FILE,
                       security.attributes()->lpSecurityDescriptor)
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
  if (new_name != name) RETURN_IF_ERROR(CheckName(new_name));
  const absl::Status there = OpenAnyEntry(to.handle_, new_name, 0).status();
  if (!there.ok() && !absl::IsNotFound(there)) return there;
  ASSIGN_OR_RETURN(const Handle entry, OpenAnyEntry(handle_, name, DELETE));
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
  ASSIGN_OR_RETURN(const Handle entry, OpenToRemove(handle_, name));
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

absl::Status Directory::ChangeMode(const std::string&, uint32_t) const {
  return absl::UnimplementedError("a file on Windows has no mode");
}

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

absl::Status Directory::SyncFileSystem() const {
  return absl::UnimplementedError("flushing a volume needs a privilege");
}

}  // namespace bailiff::fs
