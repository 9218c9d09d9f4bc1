#ifndef BAILIFF_SANDBOX_LINUX_WIRE_CGROUP_PARENTS_H_
#define BAILIFF_SANDBOX_LINUX_WIRE_CGROUP_PARENTS_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace bailiff {

inline constexpr char kCgroupMount[] = "/sys/fs/cgroup";

// Without a cgroup, init measures the tree's memory. A smaller limit could be
// far exceeded between two looks, so RLIMIT_DATA holds it, which also counts
// what a sanitizer merely reserves.
inline constexpr uint64_t kLeastMeasuredMemory = uint64_t{1} << 30;

// The folders of this process's cgroups, by their controllers, as in
// "cpu,cpuacct". Version 2 has the empty name.
std::map<std::string, std::string> OwnCgroups();

// The cgroups beneath which this process may make its own.
struct CgroupParents {
  int version = 0;
  // In version 2 these are one folder.
  std::string memory;
  std::string pids;
};

// `delegated` if it is given, and else the cgroups that this process is in.
absl::StatusOr<CgroupParents> FindCgroupParents(const std::string& delegated);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_WIRE_CGROUP_PARENTS_H_
