#include "base/win32.h"

// After <windows.h>.
#include <sddl.h>
#include <winternl.h>

#include <algorithm>
#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::win32 {
namespace {

absl::StatusCode CodeOfError(DWORD code) {
  switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_DIRECTORY:
    case ERROR_DELETE_PENDING:
      return absl::StatusCode::kNotFound;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return absl::StatusCode::kAlreadyExists;
    case ERROR_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD:
    case ERROR_WRITE_PROTECT:
      return absl::StatusCode::kPermissionDenied;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_NO_SYSTEM_RESOURCES:
    case ERROR_TOO_MANY_OPEN_FILES:
      return absl::StatusCode::kResourceExhausted;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
      return absl::StatusCode::kUnavailable;
    case ERROR_INVALID_PARAMETER:
    case ERROR_NOT_A_REPARSE_POINT:
      return absl::StatusCode::kInvalidArgument;
    case ERROR_NOT_SUPPORTED:
    case ERROR_CALL_NOT_IMPLEMENTED:
      return absl::StatusCode::kUnimplemented;
    default:
      return absl::StatusCode::kFailedPrecondition;
  }
}

// Takes one character from `text`, in UTF-8 that allows surrogates.
char32_t TakeCharacter(absl::string_view& text) {
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = std::countl_one(lead);
  text.remove_prefix(1);
  if (size == 0) return lead;
  if (size == 1 || size > 4 || text.size() < size - 1) return 0xFFFD;
  char32_t character = lead & (0x7F >> size);
  for (const char next : text.substr(0, size - 1)) {
    if ((next & 0xC0) != 0x80) return 0xFFFD;
    character = character << 6 | (next & 0x3F);
  }
  if (character < kSmallest[size] || character > 0x10FFFF) return 0xFFFD;
  text.remove_prefix(size - 1);
  return character;
}

}  // namespace

HANDLE Raw(Handle::Native native) {
  constexpr DWORD kStreams[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
                                STD_ERROR_HANDLE};
  if (native >= 0 && native <= 2) return GetStdHandle(kStreams[native]);
  // Not INVALID_HANDLE_VALUE, which many calls take for this process.
  return native == Handle::kInvalid ? nullptr : LongToHandle(native);
}

Handle Own(HANDLE raw) {
  return raw == nullptr ? Handle() : Handle(HandleToLong(raw));
}

absl::StatusOr<Handle> Adopt(HANDLE result, absl::string_view what) {
  return Handle::Adopt(Own(result).Release(), what);
}

absl::Status Error(DWORD code, absl::string_view what) {
  wchar_t buffer[512];
  const DWORD size = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
          FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, code, 0, buffer, std::size(buffer), nullptr);
  const std::string text =
      size > 0 ? Narrow({buffer, size}) : absl::StrCat("error ", code);
  return absl::Status(
      CodeOfError(code),
      absl::StrCat(what, ": ",
                   absl::StripSuffix(absl::StripAsciiWhitespace(text), ".")));
}

std::wstring Wide(absl::string_view text) {
  std::wstring wide;
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    if (character < 0x10000) {
      wide += static_cast<wchar_t>(character);
    } else {
      wide += static_cast<wchar_t>(0xD800 | (character - 0x10000) >> 10);
      wide += static_cast<wchar_t>(0xDC00 | (character & 0x3FF));
    }
  }
  return wide;
}

std::string Narrow(std::wstring_view text) {
  std::string narrow;
  for (size_t i = 0; i < text.size(); ++i) {
    char32_t character = text[i];
    if (i + 1 < text.size() && IS_SURROGATE_PAIR(text[i], text[i + 1])) {
      character = 0x10000 + ((character & 0x3FF) << 10 | (text[++i] & 0x3FF));
    }
    int more =
        (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    const int lead = more == 0 ? 0 : 0xFF80 >> more;
    narrow += static_cast<char>(lead | character >> 6 * more);
    while (more-- > 0) {
      narrow += static_cast<char>(0x80 | (character >> 6 * more & 0x3F));
    }
  }
  return narrow;
}

absl::StatusOr<std::wstring> SystemPath(absl::string_view path) {
  if (path.find('\0') != path.npos) {
    return absl::InvalidArgumentError("a path contains a NUL byte");
  }
  if (path.empty()) return Error(ERROR_PATH_NOT_FOUND, "an empty path");
  std::string folder;
  if (!IsAbsolute(path)) {
    ASSIGN_OR_RETURN(folder, CurrentDirectory());
  }
  const std::string clean = CleanPath(JoinPath(folder, path));
  const std::string text = ToWindowsPath(clean);
  const bool on_share = absl::StartsWith(clean, "/UNC/");
  if (!on_share && text[0] == '\\') return Error(ERROR_PATH_NOT_FOUND, path);
  // A backslash would hide a step from whoever judged the path.
  if (clean.find_first_of("\\:", 3) != clean.npos) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": a name contains a backslash or a colon"));
  }
  return Wide(on_share ? R"(\\?\UNC)" + text.substr(1) : R"(\\?\)" + text);
}

absl::StatusOr<Handle> Open(absl::string_view path, DWORD access,
                            DWORD disposition, DWORD flags) {
  ASSIGN_OR_RETURN(const std::wstring name, SystemPath(path));
  const std::string shown = ToWindowsPath(path);
  return Adopt(
      CreateFileW(name.c_str(), access,
                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  nullptr, disposition, flags | FILE_FLAG_BACKUP_SEMANTICS,
                  nullptr),
      shown);
}

absl::StatusOr<Handle> OpenAt(const Handle& folder, absl::string_view name,
                              DWORD access, ULONG disposition, ULONG options,
                              void* security) {
  std::wstring wide = Wide(name);
  if (wide.size() > MAX_PATH || wide == L".." ||
      wide.find_first_of(L"\\/:") != wide.npos) {
    return Error(ERROR_INVALID_NAME, name);
  }
  const auto bytes = static_cast<USHORT>(wide.size() * sizeof(wchar_t));
  UNICODE_STRING text{bytes, bytes, wide.data()};
  OBJECT_ATTRIBUTES object{};
  InitializeObjectAttributes(&object, &text, OBJ_CASE_INSENSITIVE, Raw(folder),
                             security);
  IO_STATUS_BLOCK progress{};
  HANDLE opened = nullptr;
  const NTSTATUS status = NtCreateFile(
      &opened, access | FILE_READ_ATTRIBUTES | SYNCHRONIZE, &object, &progress,
      nullptr, FILE_ATTRIBUTE_NORMAL,
      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, disposition,
      options | FILE_OPEN_REPARSE_POINT | FILE_SYNCHRONOUS_IO_NONALERT, nullptr,
      0);
  if (status < 0) return Error(RtlNtStatusToDosError(status), name);
  return Own(opened);
}

FileType TypeOf(DWORD attributes, DWORD reparse_tag) {
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
      IsReparseTagNameSurrogate(reparse_tag)) {
    return FileType::kSymlink;
  }
  return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileType::kDirectory
                                                      : FileType::kRegular;
}

Handle OpenLiveProcess(DWORD pid, DWORD access) {
  Handle process = Own(OpenProcess(
      access | SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  if (WaitForSingleObject(Raw(process), 0) != WAIT_TIMEOUT) process.Close();
  return process;
}

uint64_t StartTimeOf(HANDLE process) {
  FILETIME started{};
  FILETIME unused{};
  GetProcessTimes(process, &started, &unused, &unused, &unused);
  return uint64_t{started.dwHighDateTime} << 32 | started.dwLowDateTime;
}

absl::StatusOr<Handle> MakeEvent() {
  return Adopt(CreateEventW(nullptr, TRUE, FALSE, nullptr), "make an event");
}

absl::StatusOr<std::string> PathOf(const Handle& file) {
  std::wstring name(MAX_PATH, L'\0');
  while (true) {
    const DWORD size =
        GetFinalPathNameByHandleW(Raw(file), name.data(), name.size(), 0);
    RETURN_IF_ERROR(Check(size != 0, "find a file's path"));
    const bool fitted = size < name.size();
    name.resize(fitted ? size : size + 1);
    if (fitted) break;
  }
  ASSIGN_OR_RETURN(const std::string path, FromWindowsPath(Narrow(name)));
  return CleanPath(path);
}

absl::StatusOr<std::string> UserSid() {
  HANDLE opened = nullptr;
  RETURN_IF_ERROR(
      Check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened),
            "open this process's token"));
  const Handle token = Own(opened);
  struct {
    TOKEN_USER user;
    char room[SECURITY_MAX_SID_SIZE];
  } answer;
  DWORD size = 0;
  wchar_t* text = nullptr;
  RETURN_IF_ERROR(Check(
      GetTokenInformation(opened, TokenUser, &answer, sizeof answer, &size) &&
          ConvertSidToStringSidW(answer.user.User.Sid, &text),
      "identify the user"));
  std::string sid = Narrow(text);
  LocalFree(text);
  return sid;
}

absl::StatusOr<PrivateSecurity> PrivateSecurity::Create() {
  ASSIGN_OR_RETURN(const std::string user, UserSid());
  // Inherits nothing, and passes its one entry on to files and folders.
  const std::wstring text =
      Wide(absl::StrCat("O:", user, "D:P(A;OICI;FA;;;", user, ")"));
  void* descriptor = nullptr;
  RETURN_IF_ERROR(
      Check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.c_str(), SDDL_REVISION_1, &descriptor, nullptr),
            "make a private access list"));
  PrivateSecurity security;
  security.descriptor_.reset(descriptor, LocalFree);
  security.attributes_ = {sizeof(SECURITY_ATTRIBUTES), descriptor, FALSE};
  return security;
}

DWORD MillisecondsUntil(absl::Time deadline, absl::Time now) {
  if (deadline == absl::InfiniteFuture()) return INFINITE;
  return std::clamp<int64_t>(absl::ToInt64Milliseconds(absl::Ceil(
                                 deadline - now, absl::Milliseconds(1))),
                             0, INFINITE - 1);
}

}  // namespace bailiff::win32
