#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_CGROUP_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_CGROUP_H_

#include <cstdint>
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

  // What shows a sandbox its own cgroups, by whose limits runtimes size
  // themselves.
  std::vector<internal::Grant> View(const std::string& name) const;

  int version = 0;
  Handle memory;
  Handle pids;
  // A runtime reads its own cgroup's limit, and not those above it.
  uint64_t memory_above = UINT64_MAX;
  // The launcher's cgroups, and the parents of a sandbox's.
  std::vector<internal::Grant> shared_view;
  std::vector<internal::Grant> parents_view;
};

// One sandbox's cgroup. Only the command joins it, so that init outlives an
// out-of-memory kill and can report it.
class NewCgroup {
 public:
  NewCgroup(const CgroupHome& home, const std::string& name,
            const internal::ResourceLimits& limits);

  // Moves the calling process in, whatever it may open by now. Returns the
  // version, or 0 if none could be made and joined.
  int Join() const;

 private:
  int version_ = 0;
  Handle memory_members_;
  Handle pids_members_;
};

// Whether a sandbox has run into its cgroup's limits.
class CgroupEvents {
 public:
  CgroupEvents() = default;
  CgroupEvents(const CgroupHome& home, const std::string& name);

  bool MemoryReached() const;
  bool ProcessesReached() const;

 private:
  Handle memory_;
  Handle pids_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_LIMITS_CGROUP_H_
