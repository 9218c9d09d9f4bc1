#include "base/win32.h"

// After <windows.h>.
#include <winternl.h>

#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/folder.h"

namespace bailiff::workspace {
namespace {

constexpr DWORD kWalkAccess = FILE_TRAVERSE | FILE_READ_ATTRIBUTES;

absl::Status CheckIsFolder(const Handle& handle, const std::string& path) {
  ASSIGN_OR_RETURN(const FileInfo info, Stat(handle));
  if (info.type == FileType::kDirectory) return absl::OkStatus();
  return absl::NotFoundError(ToWindowsPath(path) + " is not a folder");
}

absl::Status RenameEntry(const Handle& from, const std::string& name,
                         const Handle& to, const std::string& new_name) {
  ASSIGN_OR_RETURN(const Handle entry,
                   win32::OpenAt(from, name, DELETE, FILE_OPEN, 0));
  const std::wstring wide = win32::Wide(new_name);
  struct {
    FILE_RENAME_INFO head;
    wchar_t room[MAX_PATH];
  } request{};
  if (wide.size() > MAX_PATH) return win32::Error(ERROR_INVALID_NAME, new_name);
  request.head.RootDirectory = win32::Raw(to);
  request.head.FileNameLength = wide.size() * sizeof(wchar_t);
  std::memcpy(
      reinterpret_cast<char*>(&request) + offsetof(FILE_RENAME_INFO, FileName),
      wide.data(), request.head.FileNameLength);
  // SetFileInformationByHandle would take the name as relative to the current
  // directory.
  IO_STATUS_BLOCK progress{};
  const NTSTATUS status =
      NtSetInformationFile(win32::Raw(entry), &progress, &request,
                           sizeof request, FileRenameInformation);
  return status >= 0
             ? absl::OkStatus()
             : win32::Error(RtlNtStatusToDosError(status), "rename " + name);
}

}  // namespace

absl::StatusOr<Listing> ListFolder(const std::string& path) {
  ASSIGN_OR_RETURN(const Handle folder,
                   win32::Open(path, FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES,
                               OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT));
  RETURN_IF_ERROR(CheckIsFolder(folder, path));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(folder));
  Listing listing{info.id.inode};
  alignas(FILE_ID_BOTH_DIR_INFO) char buffer[16 << 10];
  while (GetFileInformationByHandleEx(
      win32::Raw(folder), FileIdBothDirectoryInfo, buffer, sizeof buffer)) {
    for (size_t at = 0, step = 1; step != 0; at += step) {
      const auto& entry =
          *reinterpret_cast<FILE_ID_BOTH_DIR_INFO*>(buffer + at);
      step = entry.NextEntryOffset;
      std::string name = win32::Narrow(
          {entry.FileName, entry.FileNameLength / sizeof(wchar_t)});
      if (name == "." || name == "..") continue;
      // A reparse point has its tag in place of the size of its attributes.
      listing.entries.push_back(
          {std::move(name), win32::TypeOf(entry.FileAttributes, entry.EaSize),
           static_cast<uint64_t>(entry.FileId.QuadPart)});
    }
  }
  const DWORD error = GetLastError();
  if (error == ERROR_NO_MORE_FILES || error == ERROR_FILE_NOT_FOUND) {
    return listing;
  }
  return win32::Error(error, "list " + ToWindowsPath(path));
}

bool CanSearch(const std::string& folder) {
  return win32::Open(folder, FILE_LIST_DIRECTORY).ok();
}

// Users may pass through a folder whatever its access list says.
bool CouldEnter(const std::string&) { return true; }

bool IsOnSharedFileSystem(const std::string& folder) {
  return IsWithin(folder, "/UNC");
}

absl::StatusOr<Folder> Folder::Child(const std::string& name) const {
  const std::string path = JoinPath(path_, name);
  Handle child;
  if (handle_.valid()) {
    ASSIGN_OR_RETURN(child,
                     win32::OpenAt(handle_, name, kWalkAccess, FILE_OPEN, 0));
  } else if (path == "/UNC" || DirName(path) == "/UNC") {
    // Above the drives and shares there is nothing to open.
    return Folder(Handle(), path);
  } else {
    ASSIGN_OR_RETURN(child, win32::Open(path, kWalkAccess));
  }
  RETURN_IF_ERROR(CheckIsFolder(child, path));
  return Folder(std::move(child), path);
}

absl::StatusOr<Folder> Folder::Open(const std::string& real_path) {
  Folder folder(Handle(), "/");
  for (const absl::string_view name :
       absl::StrSplit(real_path, '/', absl::SkipEmpty())) {
    ASSIGN_OR_RETURN(folder, folder.Child(std::string(name)));
  }
  return folder;
}

absl::StatusOr<Folder> Folder::Make(absl::string_view path) const {
  ASSIGN_OR_RETURN(auto security, win32::PrivateSecurity::Create());
  Folder folder(Handle(), path_);
  if (handle_.valid()) {
    ASSIGN_OR_RETURN(folder.handle_, Handle::Duplicate(handle_.get()));
  }
  for (const absl::string_view part :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (part == ".") continue;
    const std::string name(part);
    if (folder.handle_.valid()) {
      RETURN_IF_ERROR(win32::OpenAt(folder.handle_, name, kWalkAccess,
                                    FILE_OPEN_IF, FILE_DIRECTORY_FILE,
                                    security.attributes()->lpSecurityDescriptor)
                          .status());
    }
    ASSIGN_OR_RETURN(folder, folder.Child(name));
  }
  return folder;
}

absl::StatusOr<uint32_t> Folder::Permissions() const {
  ASSIGN_OR_RETURN(const FileInfo info, Stat(handle_));
  return info.permissions;
}

absl::Status Folder::SetPermissions(uint32_t) const {
  return absl::UnimplementedError("a folder on Windows has no mode");
}

absl::StatusOr<Handle> Folder::CreateFile(const std::string& name,
                                          uint32_t) const {
  return win32::OpenAt(handle_, name, GENERIC_WRITE, FILE_CREATE,
                       FILE_NON_DIRECTORY_FILE);
}

absl::Status Folder::WriteFile(const std::string& name,
                               absl::string_view content,
                               uint32_t permissions) const {
  ASSIGN_OR_RETURN(const Handle file, CreateFile(name, permissions));
  return WriteAll(file.get(), content);
}

absl::Status Folder::MakeSymlink(const std::string& name,
                                 const std::string&) const {
  return absl::UnimplementedError(
      absl::StrCat(name, ": a symlink on Windows needs a privilege"));
}

absl::Status Folder::Rename(const std::string& name,
                            const std::string& to) const {
  return RenameEntry(handle_, name, handle_, to);
}

absl::Status Folder::MoveTo(const std::string& name, const Folder& to) const {
  return RenameEntry(handle_, name, to.handle_, name);
}

absl::Status Folder::RemoveFile(const std::string& name) const {
  ASSIGN_OR_RETURN(const Handle file,
                   win32::OpenAt(handle_, name, DELETE, FILE_OPEN, 0));
  FILE_DISPOSITION_INFO removal{TRUE};
  return win32::Check(
      SetFileInformationByHandle(win32::Raw(file), FileDispositionInfo,
                                 &removal, sizeof removal),
      "remove ", name);
}

absl::StatusOr<Handle> Folder::OpenLocked(const std::string& name,
                                          bool create) const {
  ASSIGN_OR_RETURN(
      Handle file,
      win32::OpenAt(handle_, name, GENERIC_READ | GENERIC_WRITE,
                    create ? FILE_CREATE : FILE_OPEN, FILE_NON_DIRECTORY_FILE));
  // Far past the end, since a lock on Windows keeps readers out too.
  if (!LockFile(win32::Raw(file), 0, MAXLONG, 1, 0)) file.Close();
  return file;
}

}  // namespace bailiff::workspace
