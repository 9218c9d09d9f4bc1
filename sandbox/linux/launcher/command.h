#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_COMMAND_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_COMMAND_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "base/handle.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {

// What the command's process gives up before it knows its program.
struct Confinement {
  wire::Isolation isolation;
  bool own_network;
  const internal::ResourceLimits& limits;
  absl::FunctionRef<int()> join_cgroup;
  const std::string& filter;
};

// The whole life of the command's process. It confines itself while init builds
// the root, since each takes milliseconds. On `init`, in order:
//   it sends a `Reply` with the network, if it has one of its own;
//   it gets `Traps`, and sends `Confined` with the listener;
//   it gets `Paths`, once the root is in place, and sends `Confined` again;
//   it gets `Start`, and becomes the program.
[[noreturn]] void RunCommandProcess(const Confinement& confinement,
                                    const Handle& host_proc,
                                    const Channel& init);

// This process's id as the host sees it.
int HostPid(const Handle& host_proc);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_COMMAND_H_
