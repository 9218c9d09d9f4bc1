#include "sandbox/linux/launcher/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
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

const ControlFiles& FilesOf(const CgroupHome& home) {
  return home.version == 1 ? kVersion1 : kVersion2;
}

absl::Status MakeChild(const Handle& parent, const std::string& name) {
  if (mkdirat(parent.get(), name.c_str(), 0755) < 0 && errno != EEXIST) {
    return ErrnoError("make a cgroup");
  }
  return absl::OkStatus();
}

absl::Status MakeCgroup(const CgroupHome& home, const std::string& name,
                        const internal::ResourceLimits& limits) {
  RETURN_IF_ERROR(MakeChild(home.memory, name));
  RETURN_IF_ERROR(MakeChild(home.pids, name));
  if (limits.memory_bytes() > 0) {
    const std::string bytes = absl::StrCat(limits.memory_bytes());
    RETURN_IF_ERROR(WriteSetting(
        home.memory, JoinPath(name, FilesOf(home).memory_limit), bytes));
    // Version 1 counts memory and swap together. Without swap there is no file.
    WriteSetting(home.memory, JoinPath(name, FilesOf(home).swap_limit),
                 home.version == 1 ? bytes : "0")
        .IgnoreError();
  }
  if (limits.processes() == 0) return absl::OkStatus();
  constexpr uint64_t kMostPids = 4 << 20;
  return WriteSetting(home.pids, JoinPath(name, "pids.max"),
                      absl::StrCat(std::min(limits.processes(), kMostPids)));
}

Handle OpenEvents(const Handle& parent, const std::string& path) {
  return Handle(openat(parent.get(), path.c_str(), O_RDONLY | O_CLOEXEC));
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

absl::StatusOr<int> JoinNewCgroup(const CgroupHome& home,
                                  const std::string& name,
                                  const internal::ResourceLimits& limits) {
  if (home.version == 0 || !MakeCgroup(home, name, limits).ok()) return 0;
  const std::string members = JoinPath(name, FilesOf(home).members);
  RETURN_IF_ERROR(WriteSetting(home.memory, members, "0"));
  if (home.version == 1) RETURN_IF_ERROR(WriteSetting(home.pids, members, "0"));
  return home.version;
}

CgroupEvents::CgroupEvents(const CgroupHome& home, const std::string& name)
    : memory_(
          OpenEvents(home.memory, JoinPath(name, FilesOf(home).memory_events))),
      pids_(OpenEvents(home.pids, JoinPath(name, "pids.events"))) {}

bool CgroupEvents::MemoryReached() const {
  return HasCounted(memory_, "oom_kill ");
}

bool CgroupEvents::ProcessesReached() const {
  return HasCounted(pids_, "max ");
}

}  // namespace bailiff
