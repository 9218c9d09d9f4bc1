#ifndef BAILIFF_SANDBOX_LINUX_WIRE_CGROUP_PARENTS_H_
#define BAILIFF_SANDBOX_LINUX_WIRE_CGROUP_PARENTS_H_

#include <string>

#include "absl/status/statusor.h"

namespace bailiff {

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
