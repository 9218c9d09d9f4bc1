#include "sandbox/linux/wire/cgroup_parents.h"

#include <fcntl.h>
#include <unistd.h>

#include <vector>

#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

absl::Status CheckWritable(const std::string& folder) {
  return CheckCall(access(folder.c_str(), W_OK), "the cgroup ", folder,
                   " is not delegated to this user");
}

absl::StatusOr<CgroupParents> UseVersion2(const std::string& folder) {
  RETURN_IF_ERROR(CheckWritable(folder));
  // The kernel refuses this while the cgroup has processes of its own, unless
  // it is the root. A library may not move its host out of the way.
  const std::string control = JoinPath(folder, "cgroup.subtree_control");
  const Handle file(open(control.c_str(), O_WRONLY | O_CLOEXEC));
  constexpr absl::string_view kControllers = "+memory +pids";
  if (!file.valid() ||
      write(file.get(), kControllers.data(), kControllers.size()) < 0) {
    return ErrnoError("enable memory and pids in ", control);
  }
  return CgroupParents{2, folder, folder};
}

}  // namespace

std::map<std::string, std::string> OwnCgroups() {
  const std::string table = ReadFile("/proc/self/cgroup", 1 << 20).value_or("");
  std::map<std::string, std::string> folders;
  for (const absl::string_view line : absl::StrSplit(table, '\n')) {
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    folders[fields[1]] =
        CleanPath(absl::StrCat(kCgroupMount, "/", fields[1], fields[2]));
  }
  return folders;
}

absl::StatusOr<CgroupParents> FindCgroupParents(const std::string& delegated) {
  if (!delegated.empty()) return UseVersion2(delegated);
  std::map<std::string, std::string> folders = OwnCgroups();
  if (folders.contains("memory") && folders.contains("pids")) {
    RETURN_IF_ERROR(CheckWritable(folders["memory"]));
    RETURN_IF_ERROR(CheckWritable(folders["pids"]));
    return CgroupParents{1, folders["memory"], folders["pids"]};
  }
  if (folders.contains("")) return UseVersion2(folders[""]);
  return absl::NotFoundError("no memory and pids controllers");
}

}  // namespace bailiff
