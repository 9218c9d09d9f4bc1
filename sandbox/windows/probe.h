#ifndef BAILIFF_SANDBOX_WINDOWS_PROBE_H_
#define BAILIFF_SANDBOX_WINDOWS_PROBE_H_

#include "absl/status/status.h"
#include "sandbox/windows/access/private_folders.h"

namespace bailiff::win32 {

// Finds out whether this machine enforces the restricted token. It starts
// cmd.exe in a real sandbox, has it try one allowed write and several forbidden
// ones among files made for the purpose, and looks at what became of them.
absl::Status ProbeEnforcement(const PrivateFolders& folders,
                              const std::string& journal_folder);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_PROBE_H_
