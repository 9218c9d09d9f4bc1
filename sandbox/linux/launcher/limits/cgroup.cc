#include "sandbox/linux/launcher/limits/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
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
    const std::string bytes =
        absl::StrCat(std::min(limits.memory_bytes(), home.memory_above));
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

internal::Grant MakeGrant(internal::Grant::Kind kind,
                          absl::string_view controllers, std::string source) {
  internal::Grant grant;
  grant.set_kind(kind);
  grant.set_path(CleanPath(JoinPath(kCgroupMount, controllers)));
  grant.set_source(std::move(source));
  return grant;
}

void PlanView(const CgroupParents& parents, CgroupHome& home) {
  const std::map<std::string, std::string> own = OwnCgroups();
  for (const auto& [controllers, folder] : own) {
    const bool wanted = own.contains("memory")
                            ? controllers.starts_with("cpu") ||
                                  controllers == "memory" ||
                                  controllers == "pids"
                            : controllers.empty();
    if (!wanted) continue;
    const bool parent = parents.version != 0 && !controllers.starts_with("cpu");
    if (parent) {
      home.parents_view.push_back(
          MakeGrant(internal::Grant::READ, controllers,
                    controllers == "pids" ? parents.pids : parents.memory));
      continue;
    }
    // A container may have only its own part of the tree, mounted as the top.
    const std::string top = JoinPath(kCgroupMount, controllers);
    home.shared_view.push_back(
        MakeGrant(internal::Grant::READ, controllers,
                  RealPath(Stat(folder).ok() ? folder : top).value_or(folder)));
    for (const absl::string_view one : absl::StrSplit(controllers, ',')) {
      if (one == controllers) continue;
      home.shared_view.push_back(
          MakeGrant(internal::Grant::SYMLINK, one, controllers));
    }
  }
}

}  // namespace

CgroupHome CgroupHome::Open(const std::string& delegated) {
  CgroupParents parents =
      FindCgroupParents(delegated).value_or(CgroupParents());
  CgroupHome home{.memory = OpenPath(parents.memory).value_or(Handle()),
                  .pids = OpenPath(parents.pids).value_or(Handle())};
  if (!home.memory.valid() || !home.pids.valid()) parents = {};
  home.version = parents.version;
  PlanView(parents, home);
  const std::string limit =
      JoinPath(parents.memory, FilesOf(home).memory_limit);
  if (uint64_t bytes = 0;
      absl::SimpleAtoi(ReadFile(limit, 64).value_or(""), &bytes)) {
    home.memory_above = bytes;
  }
  return home;
}

std::vector<internal::Grant> CgroupHome::View(const std::string& name) const {
  std::vector<internal::Grant> view = shared_view;
  // The command's process is making them too, and may not have come so far.
  if (version == 0 || !MakeChild(memory, name).ok() ||
      !MakeChild(pids, name).ok()) {
    view.insert(view.end(), parents_view.begin(), parents_view.end());
    return view;
  }
  for (internal::Grant grant : parents_view) {
    grant.set_source(JoinPath(grant.source(), name));
    view.push_back(std::move(grant));
  }
  return view;
}

void CgroupHome::Remove(const std::string& name) const {
  if (version == 0) return;
  unlinkat(memory.get(), name.c_str(), AT_REMOVEDIR);
  unlinkat(pids.get(), name.c_str(), AT_REMOVEDIR);
}

NewCgroup::NewCgroup(const CgroupHome& home, const std::string& name,
                     const internal::ResourceLimits& limits) {
  if (home.version == 0 || !MakeCgroup(home, name, limits).ok()) return;
  version_ = home.version;
  const std::string members = JoinPath(name, FilesOf(home).members);
  const auto open_in = [&](const Handle& parent) {
    return Handle(openat(parent.get(), members.c_str(), O_WRONLY | O_CLOEXEC));
  };
  memory_members_ = open_in(home.memory);
  if (version_ == 1) pids_members_ = open_in(home.pids);
}

int NewCgroup::Join() const {
  const auto join = [](const Handle& members) {
    return write(members.get(), "0", 1) == 1;
  };
  return join(memory_members_) && (version_ == 2 || join(pids_members_))
             ? version_
             : 0;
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
