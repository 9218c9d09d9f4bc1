#ifndef BAILIFF_BASE_WIN32_H_
#define BAILIFF_BASE_WIN32_H_

// The way to <windows.h>, for Windows source files only.

#include <windows.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/file.h"
#include "base/handle.h"

// These would rename Bailiff's and protobuf's own functions. Call the W forms.
#undef CopyFile
#undef CreateDirectory
#undef CreateFile
#undef DeleteFile
#undef GetCurrentTime
#undef GetMessage
#undef GetObject
#undef MoveFile
#undef RemoveDirectory
#undef ReplaceFile
#undef SendMessage

namespace bailiff::win32 {

// No HANDLE is 0, 1 or 2, so these stand for the standard streams.
HANDLE Raw(Handle::Native native);
inline HANDLE Raw(const Handle& handle) { return Raw(handle.get()); }

// Invalid for null and for INVALID_HANDLE_VALUE.
Handle Own(HANDLE raw);
// Takes a call's result, or makes its last error a status that names `what`.
absl::StatusOr<Handle> Adopt(HANDLE result, absl::string_view what);

// Such as "open C:\x: Access is denied". A missing file or folder is NotFound.
absl::Status Error(DWORD code, absl::string_view what);

template <typename... Words>
absl::Status LastError(const Words&... what) {
  const DWORD code = GetLastError();
  return Error(code, absl::StrCat(what...));
}

// The status of a call that fails with FALSE.
template <typename... Words>
absl::Status Check(BOOL result, const Words&... what) {
  return result ? absl::OkStatus() : LastError(what...);
}

// A lone surrogate becomes three bytes and comes back, so that every file has a
// name. Any other byte that is not UTF-8 becomes U+FFFD.
std::wstring Wide(absl::string_view text);
std::string Narrow(std::wstring_view text);

// For file calls: absolute and after \\?\, so that Windows reads no device into
// it, trims nothing and allows any length. A name with a NUL, a backslash or a
// colon is refused, and a path on no drive or share is NotFound.
absl::StatusOr<std::wstring> SystemPath(absl::string_view path);

// CreateFileW on `SystemPath`, for a file or a folder, sharing everything.
absl::StatusOr<Handle> Open(absl::string_view path, DWORD access,
                            DWORD disposition = OPEN_EXISTING, DWORD flags = 0);

// Opens one name in an open folder, and a link as itself. `disposition` and
// `options` are NtCreateFile's.
absl::StatusOr<Handle> OpenAt(const Handle& folder, absl::string_view name,
                              DWORD access, ULONG disposition, ULONG options,
                              void* security = nullptr);

// Where a symlink or a junction, opened as itself, leads.
absl::StatusOr<std::string> LinkText(const Handle& link);

FileType TypeOf(DWORD attributes, DWORD reparse_tag);

// Invalid if the process has ended or is closed to this user.
Handle OpenLiveProcess(DWORD pid, DWORD access);
// With its id, this names a process for good.
uint64_t StartTimeOf(HANDLE process);

// Signalled until it is reset.
absl::StatusOr<Handle> MakeEvent();

// The real path of an open file or folder.
absl::StatusOr<std::string> PathOf(const Handle& file);

// This process's user, such as "S-1-5-21-...".
absl::StatusOr<std::string> UserSid();

// For a new object that only this user can open, like whatever is made in it.
class PrivateSecurity {
 public:
  static absl::StatusOr<PrivateSecurity> Create();

  SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

 private:
  std::shared_ptr<void> descriptor_;
  SECURITY_ATTRIBUTES attributes_{};
};

// For a wait until `deadline`, rounded up.
DWORD MillisecondsUntil(absl::Time deadline, absl::Time now);

// Names one of this process's job objects to the user's other processes. The
// object itself has no name, by which a command could open it and keep it
// alive.
inline int64_t TreeId(const Handle& job) {
  return int64_t{GetCurrentProcessId()} << 32 | job.get();
}

}  // namespace bailiff::win32

#endif  // BAILIFF_BASE_WIN32_H_
