#include "sandbox/windows/access/pins.h"

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/win32.h"

namespace bailiff::win32 {

absl::StatusOr<std::vector<Handle>> HoldPins(
    const internal::CommandSpec& command) {
  std::vector<Handle> held;
  for (const internal::FilePin& pin : command.pins()) {
    const std::string shown = ToWindowsPath(pin.path());
    ASSIGN_OR_RETURN(const std::wstring name, SystemPath(pin.path()));
    const auto hold = [&](DWORD flags) {
      return CreateFileW(name.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr,
                         OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags,
                         nullptr);
    };
    HANDLE opened = hold(0);
    // A packaged program's alias is a link that only CreateProcess can follow.
    if (opened == INVALID_HANDLE_VALUE &&
        GetLastError() == ERROR_CANT_ACCESS_FILE) {
      opened = hold(FILE_FLAG_OPEN_REPARSE_POINT);
    }
    ASSIGN_OR_RETURN(Handle file, Adopt(opened, shown));
    ASSIGN_OR_RETURN(const FileInfo now, Stat(file));
    if (now.id != FileId{pin.device(), pin.inode()} ||
        now.changed_ns != pin.changed_ns()) {
      return absl::FailedPreconditionError(
          absl::StrCat(shown, " changed after it was checked"));
    }
    held.push_back(std::move(file));
  }
  return held;
}

}  // namespace bailiff::win32
