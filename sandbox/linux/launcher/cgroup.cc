#include "sandbox/linux/launcher/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/wire/cgroup_parents.h"

namespace bailiff {
namespace {

struct ControlFiles {
  const char* memory_limit;
  const char* swap_limit;
  const char* memory_events;
  const char* members;
};

// "tasks" moves one thread, which spares the kernel a lock that takes
// milliseconds. The command's process has only one.
constexpr ControlFiles kVersion1 = {"memory.limit_in_bytes",
                                    "memory.memsw.limit_in_bytes",
                                    "memory.oom_control", "tasks"};
constexpr ControlFiles kVersion2 = {"memory.max", "memory.swap.max",
                                    "memory.events", "cgroup.procs"};

absl::StatusOr<Handle> OpenIn(const Handle& folder, const char* name,
                              int flags) {
  return Handle::Adopt(openat(folder.get(), name, flags | O_CLOEXEC), name);
}

absl::StatusOr<Handle> MakeChild(const Handle& parent,
                                 const std::string& name) {
  if (mkdirat(parent.get(), name.c_str(), 0755) < 0 && errno != EEXIST) {
    return ErrnoError("make a cgroup");
  }
  return OpenIn(parent, name.c_str(), O_PATH);
}

bool HasCounted(const Handle& events, absl::string_view counter) {
  char text[512];
  const ssize_t size = pread(events.get(), text, sizeof text, 0);
  if (size <= 0) return false;
  for (absl::string_view line :
       absl::StrSplit(absl::string_view(text, size), '\n')) {
    if (absl::ConsumePrefix(&line, counter)) return line != "0";
  }
  return false;
}

}  // namespace

CgroupHome CgroupHome::Open(const std::string& delegated) {
  const absl::StatusOr<CgroupParents> parents = FindCgroupParents(delegated);
  if (!parents.ok()) return {};
  absl::StatusOr<Handle> memory = OpenPath(parents->memory);
  absl::StatusOr<Handle> pids = OpenPath(parents->pids);
  if (!memory.ok() || !pids.ok()) return {};
  return {parents->version, *std::move(memory), *std::move(pids)};
}

void CgroupHome::Remove(const std::string& name) const {
  if (version == 0) return;
  unlinkat(memory.get(), name.c_str(), AT_REMOVEDIR);
  unlinkat(pids.get(), name.c_str(), AT_REMOVEDIR);
}

absl::StatusOr<Cgroup> Cgroup::Create(const CgroupHome& home,
                                      const std::string& name,
                                      const internal::ResourceLimits& limits) {
  Cgroup cgroup;
  if (home.version == 0) return cgroup;
  cgroup.version_ = home.version;
  const ControlFiles& files = home.version == 1 ? kVersion1 : kVersion2;
  ASSIGN_OR_RETURN(const Handle memory, MakeChild(home.memory, name));
  ASSIGN_OR_RETURN(const Handle pids, MakeChild(home.pids, name));

  if (limits.memory_bytes() > 0) {
    const std::string bytes = absl::StrCat(limits.memory_bytes());
    RETURN_IF_ERROR(WriteSetting(memory, files.memory_limit, bytes));
    // Version 1 counts memory and swap together. Without swap there is no file.
    WriteSetting(memory, files.swap_limit, home.version == 1 ? bytes : "0")
        .IgnoreError();
  }
  if (limits.processes() > 0) {
    constexpr uint64_t kMostPids = 4 << 20;
    RETURN_IF_ERROR(
        WriteSetting(pids, "pids.max",
                     absl::StrCat(std::min(limits.processes(), kMostPids))));
  }

  ASSIGN_OR_RETURN(cgroup.memory_events_,
                   OpenIn(memory, files.memory_events, O_RDONLY));
  ASSIGN_OR_RETURN(cgroup.pids_events_, OpenIn(pids, "pids.events", O_RDONLY));
  ASSIGN_OR_RETURN(cgroup.member_lists_.emplace_back(),
                   OpenIn(memory, files.members, O_WRONLY));
  if (home.version == 1) {
    ASSIGN_OR_RETURN(cgroup.member_lists_.emplace_back(),
                     OpenIn(pids, files.members, O_WRONLY));
  }
  return cgroup;
}

absl::Status Cgroup::Join() const {
  for (const Handle& members : member_lists_) {
    RETURN_IF_ERROR(CheckCall(write(members.get(), "0", 1), "join a cgroup"));
  }
  return absl::OkStatus();
}

bool Cgroup::MemoryReached() const {
  return version_ != 0 && HasCounted(memory_events_, "oom_kill ");
}

bool Cgroup::ProcessesReached() const {
  return version_ != 0 && HasCounted(pids_events_, "max ");
}

}  // namespace bailiff
