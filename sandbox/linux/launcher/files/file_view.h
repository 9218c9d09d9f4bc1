#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_FILE_VIEW_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_FILE_VIEW_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/files/landlock.h"
#include "sandbox/linux/launcher/files/masks.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// The devices that every sandbox has.
inline constexpr const char* kDevices[] = {"/dev/full",    "/dev/null",
                                           "/dev/random",  "/dev/tty",
                                           "/dev/urandom", "/dev/zero"};

// The seeds that variables point to lie here.
inline constexpr char kOwnFolder[] = "/.bailiff/";

// What a sandbox's commands can see of the files.
struct FileView {
  LandlockRules rules;
  // With namespaces only.
  std::optional<Masks> masks;
  // The lock on a folder in the spec's `overlay_work`.
  Handle work_lock;
  // The writable folders that no grant gives.
  std::vector<std::string> private_folders;
  // Each as "NAME=value", for folders that are not where programs expect them.
  std::vector<std::string> variables;
  // Where `kOwnFolder` lies if not in the root, or "".
  std::string own_root;
};

// Builds a root that holds only what the spec and `more` grant, and moves into
// it. The spec's masks are left to the caller.
absl::StatusOr<FileView> EnterNewRoot(const internal::SandboxSpec& spec,
                                      const std::vector<internal::Grant>& more,
                                      uint64_t temp_bytes);

// Stays in the host's root, with Landlock alone to narrow it if `confine` is
// set.
absl::StatusOr<FileView> StayInHostRoot(const internal::SandboxSpec& spec,
                                        const std::string& temp,
                                        const std::string& private_home,
                                        bool confine);

// Opens a grant's source beneath the host's root, if it is still the same file.
// NotFound if the sandbox is to do without it.
absl::StatusOr<Handle> OpenSource(const Handle& host_root,
                                  const internal::Grant& grant);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_FILE_VIEW_H_
