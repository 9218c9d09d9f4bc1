#ifndef BAILIFF_SANDBOX_WINDOWS_WINDOWS_SANDBOX_H_
#define BAILIFF_SANDBOX_WINDOWS_WINDOWS_SANDBOX_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "sandbox/sandbox.h"
#include "sandbox/windows/access/access_journal.h"
#include "sandbox/windows/access/private_folders.h"

namespace bailiff::win32 {

// What one factory's sandboxes share. What it refers to must outlive them.
struct SandboxSite {
  // REDUCED or NONE.
  v1::Level level;
  const PrivateFolders& folders;
  AccessJournal& journal;
  // The restricting SID that the denials name.
  std::string runner_sid;
  uint64_t temp_bytes = 0;
};

absl::StatusOr<std::unique_ptr<Sandbox>> MakeWindowsSandbox(
    SandboxSite site, internal::SandboxSpec spec);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_WINDOWS_SANDBOX_H_
