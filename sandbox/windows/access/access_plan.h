#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_PLAN_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_PLAN_H_

// Which access entries open the writable paths and close the protected ones.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sandbox/spec.pb.h"
#include "sandbox/windows/access/security.h"

namespace bailiff::win32 {

// Entries in SDDL, by path.
using AccessEntries = std::map<std::string, std::set<std::string>>;

struct AccessPlan {
  // Reads the disk and changes nothing. Denials name `runner_sid`, so that they
  // bind no other runner in the same workspace.
  static absl::StatusOr<AccessPlan> For(const internal::SandboxSpec& spec,
                                        const std::string& runner_sid,
                                        bool elevated = HostIsElevated());

  // One SID for each writable path. Every runner derives the same one, so only
  // the first has to visit the files.
  std::vector<std::string> capabilities;
  AccessEntries entries;
};

// The descriptor for a new folder of Bailiff's own that `sid` may write in.
absl::StatusOr<std::string> WritableFolderSddl(const std::string& sid);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_PLAN_H_
