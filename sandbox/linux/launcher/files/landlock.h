#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_LANDLOCK_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_LANDLOCK_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// What the command's process will restrict itself to. Everything that the
// kernel can forbid is forbidden until it is allowed here. Without Landlock,
// every call does nothing.
class LandlockRules {
 public:
  enum class Access : uint8_t {
    kList,
    kRead,
    kReadAndRun,
    kReadAndRemove,
    kWrite,
    kWriteAndRun,
    kDevice,
    kSocket,
  };

  LandlockRules() = default;
  static absl::StatusOr<LandlockRules> Create(bool restrict_ports);

  // For the file, or everything beneath the folder.
  absl::Status Allow(const Handle& file, Access access) const;
  absl::Status Allow(const Handle& file, bool folder, Access access) const;
  absl::Status AllowPorts(const internal::SandboxSpec& spec) const;

  // Not valid without Landlock.
  const Handle& ruleset() const { return ruleset_; }
  // For good, and for every descendant.
  static absl::Status Enforce(const Handle& ruleset);

  static Access ForWriting(const internal::SandboxSpec& spec);
  static Access ForGrant(const internal::SandboxSpec& spec,
                         const internal::Grant& grant);

 private:
  Handle ruleset_;
  uint64_t known_rights_ = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_LANDLOCK_H_
