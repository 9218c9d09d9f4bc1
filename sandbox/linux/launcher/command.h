#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_COMMAND_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_COMMAND_H_

#include <string>

#include "base/handle.h"
#include "sandbox/linux/launcher/cgroup.h"
#include "sandbox/linux/launcher/landlock.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {

// What the command's process gives up before it knows its program.
struct Confinement {
  wire::Isolation isolation;
  const internal::ResourceLimits& limits;
  const Cgroup& cgroup;
  const LandlockRules& paths;
  const std::string& filter;
};

// The whole life of the command's process. It confines itself, tells init,
// waits for a `wire::Start` with its streams, and becomes the program.
[[noreturn]] void RunCommandProcess(const Confinement& confinement,
                                    const Handle& host_proc,
                                    const Channel& init);

// This process's id as the host sees it.
int HostPid(const Handle& host_proc);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_COMMAND_H_
