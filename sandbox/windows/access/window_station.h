#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_WINDOW_STATION_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_WINDOW_STATION_H_

// Commands share the host's window station, which holds the clipboard and the
// desktops. One of their own would be no wall: they could open this by name.

#include <string>

#include "absl/status/statusor.h"
#include "sandbox/windows/access/access_list.h"

namespace bailiff::win32 {

absl::StatusOr<std::wstring> WindowStationName();

// A restricting SID of every command's token. It is the same for all runners,
// so two that edit the station at once cannot drop each other's entries.
std::string WindowStationSid();

// They deny a command the clipboard and the settings. On the station of a
// service or of SSH they also grant what user32.dll needs to load.
Aces WindowStationEntries(const std::string& user, bool interactive);

// Denies commands hooks, input and windows on a desktop of the host's station.
absl::Status GuardDesktop(const std::wstring& name);

// Adds those that are missing, and guards the desktop that the user types on.
// The entries stay until the station goes, with its logon session.
absl::Status GuardWindowStation();

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_WINDOW_STATION_H_
