#include "base/status_macros.h"
#include "base/win32.h"
#include "runner/audit/log_file.h"

namespace bailiff::audit {

// The lock is on a byte far past the end, since Windows keeps readers out of
// whatever is locked.
absl::StatusOr<Handle> OpenLogAlone(const std::string& path) {
  ASSIGN_OR_RETURN(const std::wstring name, win32::SystemPath(path));
  ASSIGN_OR_RETURN(auto security, win32::PrivateSecurity::Create());
  ASSIGN_OR_RETURN(
      Handle file,
      win32::Adopt(
          CreateFileW(name.c_str(), GENERIC_READ | FILE_APPEND_DATA,
                      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                      security.attributes(), OPEN_ALWAYS,
                      FILE_FLAG_OPEN_REPARSE_POINT, nullptr),
          "open"));
  if (LockFile(win32::Raw(file), 0, MAXLONG, 1, 0) != 0) return file;
  return GetLastError() == ERROR_LOCK_VIOLATION
             ? absl::UnavailableError("another process keeps it locked")
             : win32::LastError("lock");
}

absl::StatusOr<char> LastByte(const Handle& file) {
  char last = '\n';
  DWORD size = 0;
  RETURN_IF_ERROR(win32::Check(
      SetFilePointerEx(win32::Raw(file), {.QuadPart = -1}, nullptr, FILE_END) &&
          ::ReadFile(win32::Raw(file), &last, 1, &size, nullptr),
      "read"));
  return last;
}

void ReleaseLog(Handle file) { UnlockFile(win32::Raw(file), 0, MAXLONG, 1, 0); }

}  // namespace bailiff::audit
