#include "base/win32.h"

// After <windows.h>.
#include <aclapi.h>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/jobs/live/private_files.h"

namespace bailiff::jobs {
namespace {

// Like root, the system and its administrators cannot be kept out.
bool IsUserOrAbove(PSID sid, PSID user) {
  return sid != nullptr &&
         (EqualSid(sid, user) || IsWellKnownSid(sid, WinLocalSystemSid) ||
          IsWellKnownSid(sid, WinBuiltinAdministratorsSid));
}

bool AdmitsOthers(ACL* list, PSID user) {
  if (list == nullptr) return true;
  void* found = nullptr;
  for (DWORD i = 0; i < list->AceCount && GetAce(list, i, &found); ++i) {
    auto& entry = *static_cast<ACCESS_ALLOWED_ACE*>(found);
    if (entry.Header.AceType == ACCESS_DENIED_ACE_TYPE) continue;
    if (entry.Header.AceType != ACCESS_ALLOWED_ACE_TYPE ||
        !IsUserOrAbove(&entry.SidStart, user)) {
      return true;
    }
  }
  return false;
}

// A file cannot be replaced, nor its folder removed, while a reader or a virus
// scanner has it open.
absl::Status RetryWhileBusy(const std::function<BOOL()>& call,
                            const std::string& what) {
  constexpr int kTries = 200;
  for (int tries = 1; !call(); ++tries) {
    const DWORD error = GetLastError();
    const bool busy = error == ERROR_ACCESS_DENIED ||
                      error == ERROR_SHARING_VIOLATION ||
                      error == ERROR_DIR_NOT_EMPTY;
    if (!busy || tries == kTries) return win32::Error(error, what);
    Sleep(10);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EnsurePrivateFolder(const std::string& path) {
  RETURN_IF_ERROR(MakePrivateDirectories(path));
  const std::string shown = ToWindowsPath(path);
  ASSIGN_OR_RETURN(auto security, win32::PrivateSecurity::Create());
  void* const wanted = security.attributes()->lpSecurityDescriptor;
  PSID user = nullptr;
  ACL* closed = nullptr;
  BOOL unused = FALSE;
  RETURN_IF_ERROR(win32::Check(
      GetSecurityDescriptorOwner(wanted, &user, &unused) &&
          GetSecurityDescriptorDacl(wanted, &unused, &closed, &unused),
      "make ", shown, " private"));

  ASSIGN_OR_RETURN(const Handle folder, win32::Open(path, READ_CONTROL));
  PSID owner = nullptr;
  ACL* list = nullptr;
  void* descriptor = nullptr;
  DWORD error =
      GetSecurityInfo(win32::Raw(folder), SE_FILE_OBJECT,
                      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                      &owner, nullptr, &list, nullptr, &descriptor);
  if (error != ERROR_SUCCESS) return win32::Error(error, shown);
  const std::shared_ptr<void> held(descriptor, LocalFree);
  if (!IsUserOrAbove(owner, user)) {
    return absl::PermissionDeniedError(shown + " belongs to another user");
  }
  if (!AdmitsOthers(list, user)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Handle changeable,
                   win32::Open(path, READ_CONTROL | WRITE_DAC | GENERIC_READ));
  error = SetSecurityInfo(
      win32::Raw(changeable), SE_FILE_OBJECT,
      DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, nullptr,
      nullptr, closed, nullptr);
  return error == ERROR_SUCCESS
             ? absl::OkStatus()
             : win32::Error(error, absl::StrCat("make ", shown, " private"));
}

absl::Status EnsureFile(const std::string& path) {
  const absl::Status made =
      win32::Open(path, FILE_READ_ATTRIBUTES, CREATE_NEW).status();
  return absl::IsAlreadyExists(made) ? absl::OkStatus() : made;
}

absl::StatusOr<Handle> OpenForWriting(const std::string& path) {
  return win32::Open(path, GENERIC_WRITE, OPEN_ALWAYS,
                     FILE_FLAG_OPEN_REPARSE_POINT);
}

absl::Status Flush(const Handle& file) {
  return win32::Check(FlushFileBuffers(win32::Raw(file)), "write to the disk");
}

absl::Status ReplaceFile(const std::string& path, const std::string& draft,
                         absl::string_view content, Replacement how) {
  ASSIGN_OR_RETURN(Handle file, OpenForWriting(draft));
  RETURN_IF_ERROR(WriteAll(file.get(), content));
  RETURN_IF_ERROR(win32::Check(SetEndOfFile(win32::Raw(file)), draft));
  if (how.durable) RETURN_IF_ERROR(Flush(file));
  file.Close();
  ASSIGN_OR_RETURN(const std::wstring from, win32::SystemPath(draft));
  ASSIGN_OR_RETURN(const std::wstring to, win32::SystemPath(path));
  const DWORD flags =
      MOVEFILE_REPLACE_EXISTING | (how.durable ? MOVEFILE_WRITE_THROUGH : 0);
  return RetryWhileBusy(
      [&] { return MoveFileExW(from.c_str(), to.c_str(), flags); },
      ToWindowsPath(path));
}

absl::Status SeekTo(const Handle& file, uint64_t offset) {
  const LARGE_INTEGER position{.QuadPart = static_cast<LONGLONG>(offset)};
  return win32::Check(
      SetFilePointerEx(win32::Raw(file), position, nullptr, FILE_BEGIN),
      "seek");
}

absl::Status RemoveFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::wstring name, win32::SystemPath(path));
  const absl::Status status =
      RetryWhileBusy([&] { return DeleteFileW(name.c_str()); },
                     "remove " + ToWindowsPath(path));
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace bailiff::jobs
