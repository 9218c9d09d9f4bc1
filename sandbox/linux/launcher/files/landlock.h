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
    // These two are the same on the floor.
    kWriteProc,
    kDevice,
    kSocket,
  };

  LandlockRules() = default;
  // `mounted` says whether the sandbox has namespaces.
  static absl::StatusOr<LandlockRules> Create(const internal::SandboxSpec& spec,
                                              bool mounted);

  // For the file, or everything beneath the folder.
  absl::Status Allow(const Handle& file, Access access) const;
  absl::Status Allow(const Handle& file, bool folder, Access access) const;
  absl::Status AllowPorts(const internal::SandboxSpec& spec) const;

  // Neither is valid without Landlock. The floor is for a command that has a
  // broker: it can write to devices and bind sockets, and change nothing else.
  const Handle& ruleset() const { return ruleset_; }
  const Handle& floor() const { return floor_; }
  // For good, for this thread and all that it starts.
  static absl::Status Enforce(const Handle& ruleset);

  static Access ForWriting(const internal::SandboxSpec& spec);
  static Access ForGrant(const internal::SandboxSpec& spec,
                         const internal::Grant& grant);

 private:
  absl::Status AddRule(int type, const void* rule, const void* on_floor) const;

  Handle ruleset_;
  Handle floor_;
  uint64_t known_rights_ = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_LANDLOCK_H_
