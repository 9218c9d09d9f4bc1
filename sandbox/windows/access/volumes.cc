#include "sandbox/windows/access/volumes.h"

#include "absl/strings/match.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/win32.h"

namespace bailiff::win32 {

absl::Status CheckVolumeConfines(const std::string& path) {
  // A server judges the user's account, and never sees the token.
  const bool on_share = absl::StartsWith(path, "/UNC/");
  DWORD flags = 0;
  if (!on_share) {
    ASSIGN_OR_RETURN(const Handle file, Open(path, FILE_READ_ATTRIBUTES));
    RETURN_IF_ERROR(
        Check(GetVolumeInformationByHandleW(Raw(file), nullptr, 0, nullptr,
                                            nullptr, &flags, nullptr, 0),
              "examine a volume"));
  }
  if (flags & FILE_PERSISTENT_ACLS) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      ToWindowsPath(path), " is on ",
      on_share ? "a network share" : "a volume without access lists",
      ", where a restricted token confines nothing. Use a local NTFS or ReFS "
      "volume, or accept less with: sandbox { minimum: NONE maximum: NONE }"));
}

std::vector<std::string> UnconfinedDrives() {
  // An empty card reader must not raise a dialog.
  DWORD error_mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &error_mode);
  std::vector<std::string> drives;
  const DWORD present = GetLogicalDrives();
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    if ((present >> (letter - 'A') & 1) == 0) continue;
    const std::string drive = {letter, ':'};
    const std::wstring root = Wide(drive + '\\');
    DWORD flags = 0;
    if (GetDriveTypeW(root.c_str()) != DRIVE_REMOTE &&
        GetVolumeInformationW(root.c_str(), nullptr, 0, nullptr, nullptr,
                              &flags, nullptr, 0) &&
        (flags & (FILE_PERSISTENT_ACLS | FILE_READ_ONLY_VOLUME)) == 0) {
      drives.push_back(drive);
    }
  }
  SetThreadErrorMode(error_mode, nullptr);
  return drives;
}

}  // namespace bailiff::win32
