#include "base/win32.h"

// After <windows.h>.
#include <winioctl.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

// Windows counts in 100 ns from the year 1601.
constexpr int64_t kUnixEpochInTicks = 116'444'736'000'000'000;

// "/", "/UNC" and "/UNC/server" lead to real folders, and are none themselves.
bool IsAboveVolumes(const std::string& path) {
  const std::string clean = CleanPath(path);
  return clean == "/" || clean == "/UNC" || DirName(clean) == "/UNC";
}

bool HasProgramExtension(absl::string_view path) {
  return std::ranges::any_of(
      std::array{".exe", ".com", ".bat", ".cmd"},
      [&](const char* end) { return absl::EndsWithIgnoreCase(path, end); });
}

absl::StatusOr<FileInfo> StatPath(const std::string& path, DWORD flags) {
  if (IsAboveVolumes(path)) {
    return FileInfo{.type = FileType::kDirectory, .permissions = 0555};
  }
  ASSIGN_OR_RETURN(const Handle file, win32::Open(path, FILE_READ_ATTRIBUTES,
                                                  OPEN_EXISTING, flags));
  return Stat(file);
}

// REPARSE_DATA_BUFFER, which only the driver kit declares.
struct ReparseData {
  DWORD tag;
  WORD length, reserved;
  WORD target_offset, target_bytes, shown_offset, shown_bytes;
  // A symlink has four bytes of flags before its names.
  wchar_t names[MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t)];
};

}  // namespace

absl::StatusOr<FileInfo> Stat(const std::string& path) {
  return StatPath(path, 0);
}

absl::StatusOr<FileInfo> StatNoFollow(const std::string& path) {
  return StatPath(path, FILE_FLAG_OPEN_REPARSE_POINT);
}

absl::StatusOr<FileInfo> Stat(const Handle& file) {
  const HANDLE raw = win32::Raw(file);
  const DWORD kind = GetFileType(raw);
  RETURN_IF_ERROR(win32::Check(kind != FILE_TYPE_UNKNOWN, "examine a file"));
  if (kind != FILE_TYPE_DISK) return FileInfo{};
  BY_HANDLE_FILE_INFORMATION facts{};
  FILE_BASIC_INFO times{};
  FILE_ATTRIBUTE_TAG_INFO tag{};
  RETURN_IF_ERROR(win32::Check(
      GetFileInformationByHandle(raw, &facts) &&
          GetFileInformationByHandleEx(raw, FileBasicInfo, &times,
                                       sizeof times) &&
          ((facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0 ||
           GetFileInformationByHandleEx(raw, FileAttributeTagInfo, &tag,
                                        sizeof tag)),
      "examine a file"));
  const FileType type = win32::TypeOf(facts.dwFileAttributes, tag.ReparseTag);
  const bool folder = type == FileType::kDirectory;
  const bool writable =
      folder || (facts.dwFileAttributes & FILE_ATTRIBUTE_READONLY) == 0;
  const bool runs =
      folder || HasProgramExtension(win32::PathOf(file).value_or(""));
  return FileInfo{
      .id = {facts.dwVolumeSerialNumber,
             uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow},
      .type = type,
      .permissions = 0444U | (writable ? 0200 : 0) | (runs ? 0111 : 0),
      .size = uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow,
      .links = facts.nNumberOfLinks,
      .changed_ns = (std::clamp<int64_t>(std::max(times.ChangeTime.QuadPart,
                                                  times.LastWriteTime.QuadPart),
                                         kUnixEpochInTicks,
                                         kUnixEpochInTicks + INT64_MAX / 100) -
                     kUnixEpochInTicks) *
                    100};
}

absl::StatusOr<std::string> RealPath(const std::string& path) {
  if (IsAboveVolumes(path)) return CleanPath(path);
  ASSIGN_OR_RETURN(const Handle file, win32::Open(path, FILE_READ_ATTRIBUTES));
  return win32::PathOf(file);
}

absl::StatusOr<std::string> win32::LinkText(const Handle& link) {
  ReparseData data{};
  DWORD size = 0;
  RETURN_IF_ERROR(Check(
      DeviceIoControl(Raw(link), FSCTL_GET_REPARSE_POINT, nullptr, 0, &data,
                      MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, nullptr),
      "read a link"));
  const bool symlink = data.tag == IO_REPARSE_TAG_SYMLINK;
  const size_t first = (symlink ? 2 : 0) + data.target_offset / 2;
  const size_t count = data.target_bytes / 2;
  if ((!symlink && data.tag != IO_REPARSE_TAG_MOUNT_POINT) ||
      first + count > std::size(data.names)) {
    return absl::InvalidArgumentError("an unknown kind of link");
  }
  std::string target = Narrow({data.names + first, count});
  if (absl::StartsWith(target, R"(\??\)")) target[1] = '\\';
  return FromWindowsPath(target);
}

absl::StatusOr<std::string> ReadLink(const std::string& path) {
  ASSIGN_OR_RETURN(const Handle link,
                   win32::Open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING,
                               FILE_FLAG_OPEN_REPARSE_POINT));
  return win32::LinkText(link);
}

absl::StatusOr<std::string> CurrentDirectory() {
  std::wstring name(GetCurrentDirectoryW(0, nullptr), L'\0');
  const DWORD size = GetCurrentDirectoryW(name.size(), name.data());
  RETURN_IF_ERROR(
      win32::Check(size != 0 && size < name.size(), "the current directory"));
  ASSIGN_OR_RETURN(const std::string path,
                   FromWindowsPath(win32::Narrow({name.data(), size})));
  return CleanPath(path);
}

absl::StatusOr<Handle> OpenRegularFile(const std::string& path) {
  ASSIGN_OR_RETURN(Handle file, win32::Open(path, GENERIC_READ));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  if (info.type != FileType::kRegular) {
    return absl::InvalidArgumentError(
        absl::StrCat(ToWindowsPath(path), ": not a regular file"));
  }
  return file;
}

absl::StatusOr<std::vector<DirectoryEntry>> ListDirectory(
    const std::string& path) {
  std::vector<DirectoryEntry> entries;
  if (IsAboveVolumes(path)) return entries;
  ASSIGN_OR_RETURN(const std::wstring pattern,
                   win32::SystemPath(JoinPath(path, "*")));
  WIN32_FIND_DATAW found;
  const HANDLE search =
      FindFirstFileExW(pattern.c_str(), FindExInfoBasic, &found,
                       FindExSearchNameMatch, nullptr, 0);
  if (search == INVALID_HANDLE_VALUE) {
    const DWORD error = GetLastError();
    // An empty drive has not even ".".
    if (error == ERROR_FILE_NOT_FOUND && Stat(path).ok()) return entries;
    return win32::Error(error, ToWindowsPath(path));
  }
  do {
    std::string name = win32::Narrow(found.cFileName);
    if (name == "." || name == "..") continue;
    entries.push_back({std::move(name), win32::TypeOf(found.dwFileAttributes,
                                                      found.dwReserved0)});
  } while (FindNextFileW(search, &found));
  const DWORD error = GetLastError();
  FindClose(search);
  if (error != ERROR_NO_MORE_FILES) {
    return win32::Error(error, ToWindowsPath(path));
  }
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

std::string BirthMark(const std::string&) { return ""; }

absl::Status MakePrivateDirectories(const std::string& path) {
  if (Stat(path).ok()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::wstring name, win32::SystemPath(path));
  RETURN_IF_ERROR(MakePrivateDirectories(std::string(DirName(path))));
  ASSIGN_OR_RETURN(auto security, win32::PrivateSecurity::Create());
  const std::string shown = ToWindowsPath(path);
  return win32::Check(CreateDirectoryW(name.c_str(), security.attributes()) ||
                          GetLastError() == ERROR_ALREADY_EXISTS,
                      "make the folder ", shown);
}

}  // namespace bailiff
