#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CGROUP_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CGROUP_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// Where the launcher's sandboxes get their cgroups.
struct CgroupHome {
  // With version 0 if this user has no cgroup to make them in.
  static CgroupHome Open(const std::string& delegated);

  void Remove(const std::string& name) const;

  int version = 0;
  Handle memory;
  Handle pids;
};

// One sandbox's cgroup. Only the command joins it, so that init outlives an
// out-of-memory kill and can report it.
class Cgroup {
 public:
  Cgroup() = default;
  static absl::StatusOr<Cgroup> Create(const CgroupHome& home,
                                       const std::string& name,
                                       const internal::ResourceLimits& limits);

  int version() const { return version_; }

  // Moves the calling process in.
  absl::Status Join() const;

  bool MemoryReached() const;
  bool ProcessesReached() const;

 private:
  int version_ = 0;
  std::vector<Handle> member_lists_;
  Handle memory_events_;
  Handle pids_events_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CGROUP_H_
