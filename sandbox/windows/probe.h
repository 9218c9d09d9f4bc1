#ifndef BAILIFF_SANDBOX_WINDOWS_PROBE_H_
#define BAILIFF_SANDBOX_WINDOWS_PROBE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "sandbox/windows/access/private_folders.h"

namespace bailiff::win32 {

// Unlike cmd.exe it loads user32.dll, as Node and git do.
inline constexpr char kProgramWithWindows[] =
    R"("%SYSTEMROOT%\System32\where.exe" /?)";

// Finds out whether this machine enforces the restricted token. It starts
// cmd.exe in a real sandbox, has it try one allowed write and several forbidden
// ones among files made for the purpose, and looks at what became of them.
// The program on `last_line` then has to get past its libraries' start.
absl::Status ProbeEnforcement(
    const PrivateFolders& folders, const std::string& journal_folder,
    absl::string_view last_line = kProgramWithWindows);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_PROBE_H_
